"""Restoring, copying, exporting and importing rules, and looking before a save."""

from dataclasses import asdict
from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from firmspace.api import ApiRequest, Input, Page, Paging, Routes, api_names
from firmspace.api.resources import Resource
from firmspace.api.schemas import Shape
from rules.authoring import copying, waiting
from rules.authoring.cautions import cautions
from rules.authoring.exporting import export_rules
from rules.authoring.importing import import_rules
from rules.authoring.service import rules
from rules.models import Rule
from rules.simulation.impact import Impact, impact

_FILE = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


class Restoring(Input):
    waiting_jobs: waiting.Choice = waiting.Choice.KEEP


class Selection(BaseModel):
    id: list[int] = Field([], description="Repeat it for several rules. Without it, all.")


class RuleWarning(BaseModel):
    code: str
    message: str
    other_rule_id: int | None


def mount(routes: Routes, resource: Resource) -> None:
    one, many = resource.output, Page[resource.output]  # type: ignore[name-defined]
    changes: Any = Shape(Rule).input(
        "RuleDraft", resource.fields, resource.fields, ["id", *resource.read_only]
    )

    @routes.post("/rules/{int:id}/versions/{int:number}/restore", response=one)
    def restore_rule(
        request: ApiRequest, id: int, number: int, body: Restoring | None = None
    ) -> Any:
        """Saves that version's content as a new version. The mode and the owner stay."""
        rule, choice = resource.find(request, id), (body or Restoring()).waiting_jobs
        with api_names(Rule):
            values = copying.restoring(request.actor, rule.versions.get(number=number))
            return waiting.save(request.actor, rule, values, choice)

    @routes.post("/rules/{int:id}/duplicate", response={201: one})
    def duplicate_rule(request: ApiRequest, id: int) -> Any:
        """The copy is off."""
        return copying.duplicate(request.actor, resource.find(request, id))

    @routes.post("/rules/{int:id}/impact", response=Impact)
    def rule_impact(request: ApiRequest, id: int, body: changes) -> Any:
        """What a PATCH with this body would mean for the waiting jobs. Nothing is saved."""
        rule, values = resource.find(request, id), body.sent()
        with api_names(Rule):
            return asdict(impact(rule, rules.validate(request.actor, rule, **values)))

    @routes.get("/rules/{int:id}/warnings", response=Page[RuleWarning])
    def list_rule_warnings(request: ApiRequest, id: int, paging: Query[Paging]) -> Any:
        """What is probably not meant: something deleted, or a clash with another rule."""
        found = cautions(resource.find(request, id))
        shown = found[paging.offset : paging.offset + paging.limit]
        return {"items": [asdict(caution) for caution in shown], "count": len(found)}

    @routes.get("/rules/export", response=dict[str, Any])
    def export_rule_file(request: ApiRequest, selection: Query[Selection]) -> Any:
        """Rules as a file, with names instead of ids."""
        chosen = [resource.find(request, pk) for pk in dict.fromkeys(selection.id)]
        everything = resource.rows(request).select_related("follows").order_by("pk")
        return export_rules(request.company, chosen or list(everything))

    @routes.post("/rules/import", response={201: many}, openapi_extra={"requestBody": _FILE})
    def import_rule_file(request: ApiRequest, keep_modes: bool = False) -> Any:
        """The body is an exported file. Its rules are off, unless you ask to keep their modes."""
        made = import_rules(request.actor, request.body, keep_modes=keep_modes)
        return {"items": made, "count": len(made)}
