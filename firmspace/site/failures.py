"""The page for a request that has raised."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from firmspace.api import errors
from firmspace.core import trouble


def server_error(request: HttpRequest) -> HttpResponse:
    """It also hears of a middleware's errors, such as a session that cannot be saved."""
    error = sys.exception()
    if not (kind := error and trouble.kind_of(error)):
        return defaults.server_error(request)
    if request.path_info.startswith(errors.PREFIX):
        return errors.unavailable(kind).response()
    # Without the request, whose context would need the database.
    page = render_to_string("503.html", {"is_disk_full": kind == trouble.DISK_FULL})
    return HttpResponse(page, status=503)
