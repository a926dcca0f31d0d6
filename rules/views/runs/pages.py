from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.crm.models import Contact, Deal
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import back
from firmspace.web.paging import page_of
from rules.engine.queue.transitions import OPEN
from rules.models import Run, Status
from rules.simulation.predictions import about
from rules.triggers import phrase_of
from rules.views.jobs import mail_behind
from rules.views.panels.documents import documents_of
from rules.views.runs.filters import RunFilter
from rules.views.runs.timeline import StepTitles, timelines_of
from rules.workflows.stopping import stop_by_hand


@requires(Role.MEMBER)
def listing(request: MemberRequest) -> HttpResponse:
    form, titles = RunFilter(request.company, request.GET), StepTitles(request.company)
    runs = form.runs().select_related("event", "step").prefetch_related("workflow")
    page = page_of(request, runs.order_by("-pk"))
    rows = [(run, about(run.event), run.step and titles.of(run.workflow, run.step)) for run in page]
    return render(request, "runs/list.html", {"form": form, "page": page, "rows": rows})


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    run = own_record(request, Run, pk, "workflow", "event")
    context = {
        "run": run,
        "timeline": timelines_of(request.company, [run], run.deal_id)[0],
        "trigger": phrase_of(run.event.type),
        "about": about(run.event),
        "documents": documents_of(run),
        "mail": mail_behind(run.event),
        "deal": Deal.objects.of(request.company).filter(pk__in=[run.deal_id]).first(),
        "contact": Contact.objects.of(request.company).filter(pk__in=[run.contact_id]).first(),
    }
    return render(request, "runs/run.html", context)


@requires(Role.MEMBER)
@require_POST
def stop(request: MemberRequest, pk: int) -> HttpResponse:
    """Whoever works a deal knows best when its customer should hear no more."""
    run = own_record(request, Run, pk)
    if not stop_by_hand(request.actor, run):
        messages.warning(request, _("The run had ended already."))
        return redirect(run)
    messages.success(request, _("The run is stopped. No further step begins."))
    if run.jobs.filter(OPEN, sending=True).exists():
        messages.warning(request, _("Its last step was being sent already, and may still arrive."))
    elif run.jobs.filter(status=Status.UNKNOWN).exists():
        messages.warning(request, _("Its last step may have arrived. That waits in the inbox."))
    return back(request, run.get_absolute_url())
