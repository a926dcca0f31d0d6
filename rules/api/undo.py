from typing import Any

from ninja import Body
from pydantic import AwareDatetime, BaseModel, Field

from firmspace.api import ApiRequest, Input, Problem, Routes
from rules.api.jobs import Jobs, wrong_status
from rules.engine.queue.transitions import rows_of
from rules.models import Rule
from rules.models.rule import START
from rules.undo import undoing
from rules.workflows.counts import jobs_with_steps


class KeptJob(BaseModel):
    job_id: int
    reason: str


class UndoResult(BaseModel):
    undone: int = Field(description="Jobs of which something was taken back.")
    kept: list[KeptJob] = Field(description="Jobs of which something stays, newest first.")


class UndoRequest(Input):
    since: AwareDatetime = Field(description="Takes in the jobs that ended at or after this time.")
    dry_run: bool = Field(False, description="Give the answer, and change nothing.")


def _result(outcome: undoing.UndoOutcome) -> UndoResult:
    kept = [KeptJob(job_id=pk, reason=reason) for pk, reason in outcome.kept.items()]
    return UndoResult(undone=outcome.undone, kept=kept)


def _undo_since(request: ApiRequest, rule: Rule, body: UndoRequest) -> UndoResult:
    jobs = undoing.ended_since(jobs_with_steps(rule), body.since)
    return _result(undoing.undo(request.actor, jobs, dry_run=body.dry_run))


def mount(routes: Routes) -> None:
    @routes.post("/jobs/{int:id}/undo", response=UndoResult)
    def undo_job(request: ApiRequest, id: int) -> Any:
        """Take back what the job changed, as far as nobody has changed it since."""
        job = Jobs().find(request, id)
        if job.status not in undoing.ACTED:
            raise wrong_status(job)
        if not (outcome := undoing.undo(request.actor, rows_of([job]))).considered:
            raise Problem(409, "The job has been undone already.", code="already_undone")
        return _result(outcome)

    @routes.post("/rules/{int:id}/undo", response=UndoResult)
    def undo_rule(request: ApiRequest, id: int, body: Body[UndoRequest]) -> Any:
        """Undo the rule's jobs since a time, newest first. The rule may have been deleted."""
        rules = Rule.objects.of(request.company).exclude(action=START)
        return _undo_since(request, rules.get(pk=id, built_in=False), body)

    @routes.post("/workflows/{int:id}/undo", response=UndoResult)
    def undo_workflow(request: ApiRequest, id: int, body: Body[UndoRequest]) -> Any:
        """Undo the jobs of all its steps since a time. Runs that lose something by it stop."""
        return _undo_since(request, Rule.objects.of(request.company).get(pk=id, action=START), body)
