from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.events.records import Records
from firmspace.pages.consequences import consequences_of_deleting
from firmspace.web.access import MemberRequest
from firmspace.web.forms import refusals_as_messages


def confirm_and_delete(
    request: MemberRequest, service: Records, record: Any, template: str, afterwards: str
) -> HttpResponse:
    """`template` extends parts/delete.html, and `afterwards` is the path to go on to."""
    if request.method == "POST":
        with refusals_as_messages(request):
            service.delete(request.actor, record)
            name = one_line(str(record), 100)
            messages.success(request, _("“%(name)s” has been deleted.") % {"name": name})
            return redirect(afterwards)
    consequences = consequences_of_deleting([record])
    context = {"record": record, "consequences": consequences, "afterwards": afterwards}
    return render(request, template, context)
