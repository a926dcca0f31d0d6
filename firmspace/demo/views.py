from datetime import timedelta
from io import BytesIO
from typing import Any

from django.core.exceptions import BadRequest
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.demo import sample
from firmspace.demo.catcher import catcher
from firmspace.demo.clock import clock
from firmspace.web.access import requires

SPANS = {"hour": timedelta(hours=1), "day": timedelta(days=1)}


def bar(request: HttpRequest) -> dict[str, Any]:
    """The context of demo/bar.html."""
    return {"demo": {"now": timezone.now(), "login": sample.LOGIN, "password": sample.PASSWORD}}


@requires(Role.MEMBER)
@require_POST
def skip_ahead(request: HttpRequest) -> HttpResponse:
    span = SPANS.get(request.POST.get("span", ""))
    if span is None:
        raise BadRequest("The span is hour or day.")
    clock.skip(span)
    return redirect("/journal/")


@requires(Role.MEMBER)
def caught_mail(request: HttpRequest) -> HttpResponse:
    return render(request, "demo/mail.html", {"mails": list(catcher.mails)})


@requires(Role.MEMBER)
def caught_file(request: HttpRequest, number: int) -> FileResponse:
    if (file := catcher.file(number)) is None:
        raise Http404
    return FileResponse(BytesIO(file.content), as_attachment=True, filename=file.name)
