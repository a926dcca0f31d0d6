from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from firmspace.companies.models import Role
from firmspace.connectors.models import Link
from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from firmspace.pages.deleting import confirm_and_delete
from firmspace.pages.forms.records import DealForm, NewTaskForm, NoteForm
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.paging import page_of
from rules.views.jobs import jobs_of
from rules.views.runs.timeline import runs_of


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    deal = own_record(request, Deal, pk, "stage", "contact", "owner")
    note_form = NoteForm(request, listening="add_note" in request.POST)
    task_form = NewTaskForm(request, listening="add_task" in request.POST)
    if note_form.submit(deal=deal) or task_form.submit(deal=deal):
        return redirect(deal)
    tasks = deal.tasks.order_by("done", F("due_date").asc(nulls_last=True), "pk")
    mails = deal.messages.prefetch_related("bounces", "files").order_by("-created_at", "-pk")
    listed = page_of(request, tasks.select_related("assignee"), "tasks")
    Link.attach(request.company, [deal])
    Link.attach(request.company, listed)
    context = {
        "deal": deal,
        "stages": deal.stage.pipeline.stages.all(),
        "notes": page_of(request, deal.notes.select_related("author").order_by("-pk"), "notes"),
        "tasks": listed,
        "mails": page_of(request, mails, "mails"),
        "documents": page_of(request, deal.documents.order_by("-pk"), "documents"),
        "note_form": note_form,
        "task_form": task_form,
    }
    return render(request, "deals/deal.html", context | jobs_of(deal) | runs_of(deal))


@requires(Role.MEMBER)
def edit(request: MemberRequest, pk: int | None = None) -> HttpResponse:
    if pk is None:
        suggested = {name: request.GET.get(name) for name in ("stage", "contact")}
        form = DealForm(request, initial=suggested | {"owner": request.user.pk})
    else:
        form = DealForm(request, instance=own_record(request, Deal, pk))
    if deal := form.submit():
        return redirect(deal)
    return render(request, "deals/edit.html", {"form": form})


@requires(Role.MEMBER)
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    deal = own_record(request, Deal, pk, "stage")
    board = reverse("board", query={"pipeline": deal.stage.pipeline_id})
    return confirm_and_delete(request, deals, deal, "deals/delete.html", board)
