"""Deleting. Rules and workflows share one model, so Django's own texts would call both rules."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.admin import actions
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _, gettext_lazy, ngettext

from firmspace.web.admin import RecordsAdmin
from rules.admin import switching
from rules.models import Rule, Workflow


class DeletingAdmin(RecordsAdmin):
    def consequences(self, records: Sequence[Rule]) -> list[str]:
        return [switching.cost(records), *super().consequences(records)]

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        names, _counts, *obstacles = super().get_deleted_objects(objs, request)
        return names, dict(Counter(_kind(r).verbose_name_plural for r in objs)), *obstacles

    def render_delete_form(self, request: Any, context: Any) -> HttpResponse:
        context["object_name"] = _kind(context["object"]).verbose_name
        return super().render_delete_form(request, context)

    def delete_model(self, request: Any, obj: Rule) -> None:
        with switching.reporting_cancellations(request, [obj]):
            super().delete_model(request, obj)

    def delete_queryset(self, request: Any, queryset: QuerySet[Rule]) -> None:
        with switching.reporting_cancellations(request, list(queryset)):
            super().delete_queryset(request, queryset)

    def response_delete(self, request: Any, obj_display: str, obj_id: int) -> HttpResponse:
        messages.success(request, _("“%(name)s” is deleted.") % {"name": obj_display})
        return redirect("admin:rules_rule_changelist")


@admin.action(description=gettext_lazy("Delete selected automations"), permissions=["delete"])
def delete_selected(model_admin: Any, request: Any, chosen: QuerySet[Rule]) -> HttpResponse | None:
    """Takes the place of Django's action of this name."""
    if not request.POST.get("post"):
        question = cast(TemplateResponse, actions.delete_selected(model_admin, request, chosen))
        question.context_data = {**(question.context_data or {}), "objects_name": _("automations")}
        return question
    count = len(chosen)
    model_admin.delete_queryset(request, chosen)
    text = ngettext("%(count)d automation is deleted.", "%(count)d automations are deleted.", count)
    messages.success(request, text % {"count": count})
    return None


def _kind(rule: Rule) -> Any:
    return (Workflow if rule.is_workflow else Rule)._meta
