"""What a workflow would do with a deal, would have done, and what a change would do to its runs."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _
from ninja import Body
from pydantic import BaseModel, Field

from firmspace.api import ApiRequest, Input, Routes, api_names
from firmspace.api.schemas import Shape
from firmspace.core.validation import MAX_ID, refusal
from firmspace.crm.models import Deal
from rules.api.simulation import BacktestResult, Period, backtest_result
from rules.api.workflows import WorkflowResource, as_columns
from rules.authoring.service import rules
from rules.models import Rule, RunStatus
from rules.models.rule import WAIT
from rules.simulation.backtest import backtest
from rules.simulation.dates import of_deal
from rules.simulation.dry_run import Checked, candidates, dry_run, needs_no_record
from rules.simulation.impact import Impact, impact
from rules.simulation.predictions import Fate
from rules.simulation.present.outlook import Entry
from rules.simulation.workflows.traffic import StepTraffic
from rules.workflows.tree import MAX_STEPS, walk


class TrialRecord(Input):
    deal_id: int | None = Field(
        None, ge=1, le=MAX_ID, description="Needed unless the trigger is about no record."
    )
    events_come: list[str] = Field(
        [], max_length=MAX_STEPS, description="The keys of the waits that are not to run out."
    )


class PathStep(BaseModel):
    key: str
    run_at: datetime
    verdict: Fate
    code: str
    message: str
    text: str
    target: str
    branch: str = Field(description="`then`, `else` or `on_failure`, if the run takes one here.")
    waits_for: str
    assumes: str = Field(description="What the later steps take for granted about this one.")


class DryRunResult(BaseModel):
    starts: bool
    status: RunStatus | None = Field(description="With which the run would end.")
    code: str
    message: str = Field(description="How the run would end, or why none would begin.")
    assumes: str
    checks: list[Checked] = Field(description="Those of the start.")
    steps: list[PathStep]


class StepCounts(BaseModel):
    key: str
    reached: int = Field(description="The sum of the next five.")
    passed: int
    skipped: int
    failed: int
    stopped: int
    waiting: int
    assumes: str = Field(description="Of a step that asks a model, what is taken for granted.")
    branches: dict[str, int] = Field(description="How many runs would have gone down each.")


class WorkflowBacktestResult(BacktestResult):
    """The numbers and items that a rule has too are of the workflow's starts."""

    runs: dict[RunStatus, int] = Field(description="By the status that they would have today.")
    steps: list[StepCounts]


def _path_step(entry: Entry) -> dict[str, Any]:
    told = {"branch": entry.branch, "waits_for": entry.waits_for, "assumes": entry.assumes}
    return {"key": entry.job.rule.step_key, "run_at": entry.at} | told | asdict(entry.prediction)


def _step_counts(step: StepTraffic) -> dict[str, Any]:
    counts = {name: getattr(step, name) for name in StepCounts.model_fields}
    return counts | {"branches": {branch.name: branch.taken for branch in step.branches}}


def _record_of(workflow: Rule, deal_id: int | None) -> Any:
    """The deal; or its customer, or its newest task, document or e-mail, as the trigger wants."""
    if deal_id and not Deal.objects.of(workflow.company).filter(pk=deal_id).exists():
        raise refusal("deal_id", _("There is no such deal."), "unknown_deal")
    if needs_no_record(workflow):
        return None
    if deal_id is None:
        raise refusal("deal_id", _("Choose a deal to see what this rule would do."), "required")
    if record := of_deal(candidates(workflow), deal_id).order_by("pk").last():
        return record
    message = _("This deal has nothing that the workflow's trigger could happen to.")
    raise refusal("deal_id", message, "no_record")


def _check_waits(workflow: Rule, keys: list[str]) -> None:
    waits = {placed.key for placed in walk(workflow.steps) if WAIT in placed.step}
    for key in sorted(set(keys) - waits):
        message = _("The workflow has no step “%(key)s” that waits.")
        raise refusal("events_come", message, "unknown_step", key=key)


def mount(routes: Routes) -> None:
    resource = WorkflowResource()

    @routes.post("/workflows/{int:id}/dry-run", response=DryRunResult)
    def dry_run_workflow(request: ApiRequest, id: int, body: TrialRecord) -> Any:
        """The deal's path, if the workflow were live and its trigger happened. Changes nothing."""
        workflow = resource.find(request, id)
        _check_waits(workflow, body.events_come)
        result = dry_run(workflow, _record_of(workflow, body.deal_id), body.events_come)
        start = {"starts": bool(result.path), "checks": result.checks, "assumes": result.supposes}
        if path := result.path:
            end = {"status": path.status, "code": path.code, "message": path.ending}
            return start | end | {"steps": list(map(_path_step, path.steps))}
        return start | asdict(result.prediction) | {"status": None, "steps": []}

    @routes.post("/workflows/{int:id}/backtest", response=WorkflowBacktestResult)
    def backtest_workflow(request: ApiRequest, id: int, body: Body[Period | None] = None) -> Any:
        """How many runs would have gone down each branch during the last days. Changes nothing."""
        period = body or Period.model_validate({})
        result = backtest(resource.find(request, id), period.days, period.limit)
        assert result.runs
        return backtest_result(result) | {
            "runs": {status: result.runs.by_status[status] for status in RunStatus},
            "steps": list(map(_step_counts, result.runs.by_key.values())),
        }

    changes: Any = Shape(Rule, resource.types).input(
        "WorkflowDraft", resource.fields, resource.fields, ["id", *resource.read_only]
    )

    @routes.post("/workflows/{int:id}/impact", response=Impact)
    def workflow_impact(request: ApiRequest, id: int, body: changes) -> Any:
        """What a PATCH with this body would mean for the runs under way. Nothing is saved."""
        workflow = resource.find(request, id)
        with api_names(Rule):
            values = as_columns(body.sent(), workflow.params)
            return asdict(impact(workflow, rules.validate(request.actor, workflow, **values)))
