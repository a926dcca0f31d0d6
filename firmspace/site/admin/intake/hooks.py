import json
from typing import Any

from django.contrib import admin, messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import Truncator
from django.utils.translation import gettext, gettext_lazy as _
from django.views.decorators.http import require_POST

from firmspace.intake.hooks.service import hooks
from firmspace.intake.models import Hook, HookCall
from firmspace.outbound.errors import CallFailed
from firmspace.web.admin import RecordAdminForm, RecordsAdmin, site
from rules.models import Rule
from rules.triggers.intake.hook import HOOK_RECEIVED, fields_of
from rules.views.panels.events import jobs_by_event

CALLS_SHOWN = 20
CHARACTERS_SHOWN = 20_000  # of each body


class HookForm(RecordAdminForm):
    def adapt_fields(self) -> None:
        self.fields["id_field"].widget.attrs["list"] = "hook-paths"


@admin.register(Hook, site=site)
class HookAdmin(RecordsAdmin):
    service = hooks
    form = HookForm
    change_form_template = "admin/intake/hook.html"
    fields = ["name", "id_field"]
    list_display = ["name", "id_field", "last_call"]
    ordering = ["name"]
    on_deleting = _("Its address stops working, and the sender gets an error.")

    def get_queryset(self, request: Any) -> QuerySet:
        calls = HookCall.across_companies.filter(hook=OuterRef("pk")).order_by("-pk")
        called_at = Subquery(calls.values("at")[:1])
        rows: QuerySet = super().get_queryset(request).annotate(called_at=called_at)
        return rows

    @admin.display(description=_("last call"))
    def last_call(self, hook: Any) -> Any:
        return hook.called_at

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.replace_address))
        return [path("<int:pk>/replace/", view, name="intake_hook_replace"), *super().get_urls()]

    def replace_address(self, request: Any, pk: int) -> HttpResponse:
        hooks.replace_address(request.actor, self.get_object_or_404(request, pk))
        messages.success(request, gettext("The address is replaced. Give the sender the new one."))
        return redirect("admin:intake_hook_change", pk)

    def response_add(self, request: Any, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        messages.success(request, gettext("“%(name)s” is saved.") % {"name": obj})
        return redirect("admin:intake_hook_change", obj.pk)

    def render_change_form(self, request: Any, context: Any, *args: Any, **kwargs: Any) -> Any:
        if hook := context["original"]:
            listeners = Rule.with_steps(request.company).filter(
                trigger=HOOK_RECEIVED.name, trigger_params__hook_id=hook.pk
            )
            context |= {
                "address": _address(hook),
                "listeners": listeners.order_by("name"),
                "placeholders": fields_of(hook),
                "calls": _latest_calls(hook),
            }
        return super().render_change_form(request, context, *args, **kwargs)


def _address(hook: Hook) -> str:
    try:
        return hook.url
    except CallFailed:
        return ""


def _latest_calls(hook: Hook) -> list[Any]:
    calls: list[Any] = list(hook.calls.select_related("event").order_by("-pk")[:CALLS_SHOWN])
    jobs = jobs_by_event(hook.company, [call.event_id for call in calls if call.event_id])
    for call in calls:
        if call.event and "data" in call.event.data:
            text = json.dumps(call.event.data["data"], indent=2, ensure_ascii=False)
            call.body = Truncator(text).chars(CHARACTERS_SHOWN)
        call.jobs = jobs.get(call.event_id, [])
    return calls
