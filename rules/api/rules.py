from typing import Any

from django.db.models import QuerySet
from ninja import Query

from firmspace.api import ApiRequest, Page, Paging, Routes, page
from firmspace.api.resources import Resource
from firmspace.api.schemas import Shape
from rules.api import authoring
from rules.api.reference import rule_reference
from rules.authoring import waiting
from rules.authoring.action_checks import unknown_action
from rules.authoring.service import rules
from rules.models import Rule, RuleVersion
from rules.models.rule import START

Version: Any = Shape(RuleVersion).output("RuleVersion", ["number", "at", "author_id", "definition"])


class RuleResource(Resource):
    path = "rules"
    service = rules
    fields = [
        "name",
        "trigger",
        "trigger_params",
        "stage_id",
        "delay",
        "action",
        "message",
        "params",
        "announce",
        "conditions",
        "working_hours",
        "frequency",
        "frequency_days",
        "rollout",
        "mode",
        "owner_id",
        "urgent",
        "late_after_hours",
        "review_percent",
        "review_role",
    ]
    read_only = ["version"]
    write_only = optional = ["waiting_jobs"]
    types = {"waiting_jobs": waiting.Choice}
    filters = ["name", "trigger", "stage_id", "action", "mode"]
    description = rule_reference()

    def rows(self, request: ApiRequest) -> QuerySet:
        return Rule.listed_rules(request.company)

    def create(self, request: ApiRequest, values: dict[str, Any]) -> Any:
        values.pop("waiting_jobs", None)  # a new rule has none
        if values.get("action") == START:
            raise unknown_action(START)
        return super().create(request, values)

    def update(self, request: ApiRequest, record: Any, values: dict[str, Any]) -> Any:
        choice = values.pop("waiting_jobs", waiting.Choice.KEEP)
        return waiting.save(request.actor, record, values, choice)


def mount(routes: Routes) -> None:
    resource = RuleResource()
    resource.mount(routes)
    authoring.mount(routes, resource)

    @routes.get("/rules/{int:id}/versions", response=Page[Version])
    def list_rule_versions(request: ApiRequest, id: int, paging: Query[Paging]) -> Any:
        """The rule as each save left it, newest first."""
        return page(resource.find(request, id).versions.all(), paging)
