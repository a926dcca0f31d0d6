from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.timezone import localtime
from django.utils.translation import gettext, gettext_lazy as _
from django.views.decorators.http import require_POST

from firmspace.web.admin import ScopedAdmin, site
from rules.engine.queue.transitions import UNSENT
from rules.inbox import steering
from rules.models import Job, Status
from rules.models.rule import WAIT


@admin.register(Job, site=site)
class JobAdmin(ScopedAdmin):
    """Read-only: a job changes only by the engine's transitions."""

    allowed = ()
    list_display = ["__str__", "rule", "about", "status", "due", "attempts"]
    list_filter = ["status", "rule", "error_class"]
    search_fields = ["rule__name", "event__data__deal__title", "event__trace_id"]
    fields = [
        *("rule", "of_run", "about", "status", "due_at", "run_at", "ended_at"),
        *("error_class", "trace_id"),
    ]
    readonly_fields = ["of_run", "about", "trace_id"]
    actions = ["run_now", "cancel"]

    def get_queryset(self, request: Any) -> QuerySet[Job]:
        return super().get_queryset(request).select_related("rule", "event")

    def get_fields(self, request: Any, obj: Any = None) -> list[Any]:
        applies = {"run_at": obj and obj.status == Status.QUEUED, "of_run": obj and obj.run_id}
        return [name for name in self.fields if applies.get(str(name), True)]

    @admin.display(description=_("run"))
    def of_run(self, job: Job) -> str:
        return format_html('<a href="{}">{}</a>', reverse("run", args=[job.run_id]), job.run)

    @admin.display(description=_("about"))
    def about(self, job: Job) -> str:
        """As the event saw it, so that it outlives the record."""
        data = job.event.data
        return data.get("deal", {}).get("title") or data.get("customer", {}).get("name") or "—"

    @admin.display(description=_("due"), ordering="due_at")
    def due(self, job: Job) -> str:
        return date_format(localtime(job.due_at), "SHORT_DATETIME_FORMAT")

    @admin.display(description=_("trace id"))
    def trace_id(self, job: Job) -> str:
        return job.event.trace_id

    def render_change_form(self, request: Any, context: Any, *args: Any, **kwargs: Any) -> Any:
        job = context["original"]
        context |= {
            "can_run": job.status == Status.QUEUED,
            "can_cancel": self.get_queryset(request).filter(UNSENT, pk=job.pk).exists(),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.action(description=_("Run now"))
    def run_now(self, request: Any, queryset: QuerySet[Job]) -> HttpResponse | None:
        warning = gettext("%(count)d jobs are selected. Those that wait act now, and not when due.")
        if queryset.filter(rule__action=WAIT).exists():
            warning += " " + gettext("A workflow's wait ends as if its time had run out.")
        if question := _ask(request, queryset, _("Run now"), warning):
            return question
        steering.run_now(request, queryset)
        return None

    @admin.action(description=_("Cancel the selected jobs"))
    def cancel(self, request: Any, queryset: QuerySet[Job]) -> HttpResponse | None:
        warning = gettext("%(count)d jobs are selected. A cancelled job cannot be brought back.")
        if queryset.exclude(run=None).exists():
            warning += " " + gettext("Cancelling a workflow's step stops its run.")
        if question := _ask(request, queryset, _("Cancel the selected jobs"), warning):
            return question
        steering.cancel(request, queryset)
        return None

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.by_hand_view))
        buttons = [
            path(f"<object_id>/{step}/", view, {"step": step}, name=f"rules_job_{step}")
            for step in self.actions
        ]
        return [*buttons, *super().get_urls()]

    def by_hand_view(self, request: Any, object_id: str, step: str) -> HttpResponse:
        job = self.get_object_or_404(request, unquote(object_id))
        getattr(self, step)(request, self.get_queryset(request).filter(pk=job.pk))
        return redirect("admin:rules_job_change", job.pk)


def _ask(request: Any, jobs: QuerySet[Job], title: Any, warning: Any) -> HttpResponse | None:
    """After "select all", which takes in the jobs on pages that nobody has looked at."""
    if request.POST.get("post") or request.POST.get("select_across") != "1":
        return None
    names = ("action", "select_across", "_selected_action")
    context = site.each_context(request) | {
        "title": title,
        "opts": Job._meta,
        "consequence": warning % {"count": jobs.count()},
        "selection": [(name, value) for name in names for value in request.POST.getlist(name)],
    }
    return TemplateResponse(request, "admin/rules/job/confirm.html", context)
