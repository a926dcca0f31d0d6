from django.contrib import messages
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.crm.models import Task
from firmspace.crm.services import tasks
from firmspace.pages.deleting import confirm_and_delete
from firmspace.pages.forms.records import NewTaskForm, TaskForm
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import back
from firmspace.web.paging import page_of


@requires(Role.MEMBER)
def mine(request: MemberRequest) -> HttpResponse:
    form = NewTaskForm(request)
    if task := form.submit():
        messages.success(request, _("The task “%(title)s” was added.") % {"title": task})
        return redirect("tasks")
    whose = Q(assignee=request.user) | Q(assignee=None, author=request.user)
    if request.member.is_owner:
        whose |= Q(assignee=None)  # or nobody would see them
    done = "done" in request.GET
    rows = Task.objects.of(request.company).filter(done=done).select_related("deal", "assignee")
    rows = rows.order_by("-pk") if done else rows.order_by(F("due_date").asc(nulls_last=True), "pk")
    context = {
        "task_form": form,
        "tasks": page_of(request, rows.filter(whose)),
        "given": page_of(request, rows.filter(author=request.user).exclude(whose), "given"),
        "done": done,
    }
    return render(request, "tasks/mine.html", context)


def _origin(request: MemberRequest, task: Task) -> str:
    """Where it was opened: on its deal's page, or in the list."""
    if task.deal_id and "on_list" not in request.GET:
        return reverse("deal", args=[task.deal_id])
    return reverse("tasks")


@requires(Role.MEMBER)
def edit(request: MemberRequest, pk: int) -> HttpResponse:
    task = own_record(request, Task, pk)
    form, origin = TaskForm(request, instance=task), _origin(request, task)
    if form.submit():
        return redirect(origin)
    return render(request, "tasks/edit.html", {"form": form, "origin": origin})


@requires(Role.MEMBER)
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    task = own_record(request, Task, pk)
    return confirm_and_delete(request, tasks, task, "tasks/delete.html", _origin(request, task))


@requires(Role.MEMBER)
@require_POST
def tick(request: MemberRequest, pk: int) -> HttpResponse:
    """The form says which state it wants, so that sending it twice does not undo it."""
    task = own_record(request, Task, pk)
    task = tasks.update(request.actor, task, done="reopen" not in request.POST)
    text = _("“%(title)s” is done.") if task.done else _("“%(title)s” is open again.")
    messages.success(request, text % {"title": task})
    return back(request, "/tasks/")
