"""Undoing one job: what that would come to, and then doing it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from firmspace.companies.models import Role
from firmspace.web.access import MemberRequest, own_record, requires
from rules.engine.queue.transitions import rows_of
from rules.models import Job
from rules.undo import undoing
from rules.undo.summary import summary_of


@requires(Role.ADMIN)
def undo_job(request: MemberRequest, pk: int) -> HttpResponse:
    job, is_confirmed = own_record(request, Job, pk, "rule"), request.method == "POST"
    act = undoing.undo if is_confirmed else undoing.preview
    plans = list(act(request.actor, rows_of([job])))
    if not plans:
        has_acted = job.status in undoing.ACTED
        text = _("The job has been undone already.") if has_acted else _("The job has not acted.")
        messages.warning(request, text)
    elif not is_confirmed:
        return render(request, "jobs/undo.html", {"job": job, "summary": summary_of(plans)})
    elif plans[0].steps:
        messages.success(
            request, _("Only a part was undone.") if plans[0].kept else _("The job was undone.")
        )
    else:
        messages.warning(request, _("Nothing was undone. %(reason)s") % {"reason": plans[0].reason})
    return redirect("job", pk)
