"""Restoring, copying, exporting and importing rules and workflows, and looking before a save."""

from dataclasses import asdict
from typing import Any

from ninja import Query
from pydantic import BaseModel, Field, create_model

from firmspace.api import ApiRequest, Input, Page, Paging, Routes, api_names
from firmspace.api.resources import Resource
from firmspace.api.schemas import Output, Shape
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
    id: list[int] = Field(
        [], description="Repeat it for several rules or workflows. Without it, all."
    )


class RuleWarning(BaseModel):
    code: str
    message: str
    other_rule_id: int | None


class WorkflowWarning(RuleWarning):
    step: str = Field(description="Its key. Empty if it is about the whole workflow.")


class ImportedWorkflow(Output):
    id: int
    name: str


def mount(routes: Routes, resource: Resource) -> None:
    one, many = resource.output, Page[resource.output]  # type: ignore[name-defined]
    imported = create_model("Imported", __base__=many, workflows=(list[ImportedWorkflow], ...))
    changes: Any = Shape(Rule).input(
        "RuleDraft", resource.fields, resource.fields, ["id", *resource.read_only]
    )

    @routes.post("/rules/{int:id}/versions/{int:number}/restore", response=one)
    def restore_rule(
        request: ApiRequest, id: int, number: int, body: Restoring | None = None
    ) -> Any:
        """Saves that version's content as a new version. The mode and the owner stay."""
        return _restore(request, resource.find(request, id), number, body)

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
        return _warnings(resource.find(request, id), paging)

    @routes.get("/rules/export", response=dict[str, Any])
    def export_rule_file(request: ApiRequest, selection: Query[Selection]) -> Any:
        """Rules and workflows as a file, with names instead of ids."""
        everything = Rule.listed(request.company).select_related("follows").order_by("pk")
        chosen = [everything.get(pk=pk) for pk in dict.fromkeys(selection.id)]
        return export_rules(request.company, chosen or list(everything))

    @routes.post("/rules/import", response={201: imported}, openapi_extra={"requestBody": _FILE})
    def import_rule_file(request: ApiRequest, keep_modes: bool = False) -> Any:
        """The body is an exported file. Its rules are off, unless you ask to keep their modes."""
        made = import_rules(request.actor, request.body, keep_modes=keep_modes)
        items, workflows = ([r for r in made if r.is_workflow == kind] for kind in (False, True))
        return {"items": items, "count": len(items), "workflows": workflows}


def mount_for_workflows(routes: Routes, resource: Resource) -> None:
    @routes.post("/workflows/{int:id}/versions/{int:number}/restore", response=resource.output)
    def restore_workflow(
        request: ApiRequest, id: int, number: int, body: Restoring | None = None
    ) -> Any:
        """Saves that version's content as a new version. The mode and the owner stay."""
        return _restore(request, resource.find(request, id), number, body)

    @routes.post("/workflows/{int:id}/duplicate", response={201: resource.output})
    def duplicate_workflow(request: ApiRequest, id: int) -> Any:
        """The copy is off."""
        return copying.duplicate(request.actor, resource.find(request, id))

    @routes.get("/workflows/{int:id}/warnings", response=Page[WorkflowWarning])
    def list_workflow_warnings(request: ApiRequest, id: int, paging: Query[Paging]) -> Any:
        """What is probably not meant, in the workflow or in one of its steps."""
        return _warnings(resource.find(request, id), paging)


def _restore(request: ApiRequest, rule: Rule, number: int, body: Restoring | None) -> Rule:
    with api_names(Rule):
        values = copying.restoring(request.actor, rule.versions.get(number=number))
        return waiting.save(request.actor, rule, values, (body or Restoring()).waiting_jobs)


def _warnings(rule: Rule, paging: Paging) -> dict[str, Any]:
    found = cautions(rule)
    shown = found[paging.offset : paging.offset + paging.limit]
    return {"items": [asdict(caution) for caution in shown], "count": len(found)}
