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
    job = own_record(request, Job, pk, "rule")
    if job.status not in undoing.ACTED:
        messages.warning(request, _("The job has not acted."))
    elif request.method == "POST":
        _report(request, undoing.undo(request.actor, rows_of([job])))
    elif plans := list(undoing.preview(request.actor, rows_of([job]))):
        return render(request, "jobs/undo.html", {"job": job, "summary": summary_of(plans)})
    else:
        _report(request, undoing.UndoOutcome())
    return redirect("job", pk)


def _report(request: MemberRequest, outcome: undoing.UndoOutcome) -> None:
    words = {"reason": " ".join(outcome.kept.values())}
    if not outcome.considered:
        messages.warning(request, _("The job has been undone already."))
    elif not outcome.undone:
        messages.warning(request, _("Nothing was undone. %(reason)s") % words)
    elif outcome.kept:
        messages.warning(request, _("Only a part was undone. %(reason)s") % words)
    else:
        messages.success(request, _("The job was undone."))
