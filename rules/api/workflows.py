"""A workflow is stored as a rule. Here its `params` are fields of their own."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from ninja import Query

from firmspace.api import ApiRequest, Page, Paging, Routes, page
from firmspace.api.resources import Resource
from rules.api import authoring
from rules.api.rules import RuleResource, Version
from rules.authoring import waiting
from rules.authoring.service import rules
from rules.models import Rule
from rules.models.rule import START

_IN_PARAMS = ("steps", "exit_when")
_OF_A_STEP = ("delay", "action", "message", "params", "announce")

DESCRIPTION = """
The trigger, conditions, actions and delays are those of a rule. Each step has a `key` (small
letters, digits and `_`), may have a `name`, and is one of these:

| Step | Parts (? is optional) |
|---|---|
| acts | `action`, `message?`, `params?`, `delay?`, `conditions?`, `review?`, `announce?`, `on_failure?` |
| branches | `if` (conditions), `delay?`, `then?`, `else?` |
| waits | `wait_for` (`trigger`, `trigger_params?`, `stage_id?`, `conditions?`), `timeout`, `then?`, `else?` |

`then`, `else` and `on_failure` are lists of steps. `exit_when` is a list of conditions.
An error in a step is named `steps.KEY.PART`.
"""  # noqa: E501


class WorkflowResource(Resource):
    path = "workflows"
    title = "Workflow"
    service = rules
    fields = [*(name for name in RuleResource.fields if name not in _OF_A_STEP), *_IN_PARAMS]
    read_only = ["version"]
    write_only = RuleResource.write_only
    optional = ["exit_when", *write_only]
    types = {"steps": list[Any], "exit_when": list[Any] | None, **RuleResource.types}
    filters = ["name", "trigger", "stage_id", "mode"]
    description = DESCRIPTION

    def rows(self, request: ApiRequest) -> QuerySet:
        return Rule.listed_workflows(request.company)

    def create(self, request: ApiRequest, values: dict[str, Any]) -> Any:
        values.pop("waiting_jobs", None)  # a new workflow has none
        return super().create(request, as_columns(values, {}) | {"action": START})

    @transaction.atomic
    def update(self, request: ApiRequest, record: Any, values: dict[str, Any]) -> Any:
        # Locked, or a change of the steps could take back a rival's change of `exit_when`.
        stored = self.rows(request).select_for_update(no_key=True).get(pk=record.pk)
        choice = values.pop("waiting_jobs", waiting.Choice.KEEP)
        return waiting.save(request.actor, stored, as_columns(values, stored.params), choice)


def as_columns(values: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """What a client has sent, for the service. `params` are the workflow's so far."""
    sent = {name: values[name] for name in _IN_PARAMS if name in values}
    others = {name: value for name, value in values.items() if name not in sent}
    return others | ({"params": params | sent} if sent else {})


def mount(routes: Routes) -> None:
    resource = WorkflowResource()
    resource.mount(routes)
    authoring.mount_for_workflows(routes, resource)

    @routes.get("/workflows/{int:id}/versions", response=Page[Version])
    def list_workflow_versions(request: ApiRequest, id: int, paging: Query[Paging]) -> Any:
        """The workflow as each save left it, newest first. Its steps are in `definition.params`."""
        return page(resource.find(request, id).versions.all(), paging)
