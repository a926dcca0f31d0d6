from collections.abc import Iterable
from typing import Any

from ninja import Body
from pydantic import AwareDatetime, BaseModel, Field

from firmspace.api import ApiRequest, Input, Problem, Routes
from rules.api.jobs import Jobs
from rules.engine.queue.transitions import rows_of
from rules.models import Rule
from rules.undo import undoing
from rules.undo.planning import UndoPlan


class KeptJob(BaseModel):
    job_id: int
    reason: str


class UndoResult(BaseModel):
    undone: int = Field(description="Jobs of which something was taken back.")
    kept: list[KeptJob] = Field(description="Jobs of which something stays, newest first.")


class UndoRequest(Input):
    since: AwareDatetime = Field(description="Takes in the jobs that ended at or after this time.")
    dry_run: bool = Field(False, description="Give the answer, and change nothing.")


def result_of(plans: Iterable[UndoPlan]) -> UndoResult:
    result = UndoResult(undone=0, kept=[])
    for plan in plans:
        result.undone += bool(plan.steps)
        if plan.kept:
            result.kept.append(KeptJob(job_id=plan.job.pk, reason=plan.reason))
    return result


def mount(routes: Routes) -> None:
    @routes.post("/jobs/{int:id}/undo", response=UndoResult)
    def undo_job(request: ApiRequest, id: int) -> Any:
        """Take back what the job changed, as far as nobody has changed it since."""
        job = Jobs().find(request, id)
        if job.status not in undoing.ACTED:
            message = f"That cannot be done to a job whose status is {job.status}."
            raise Problem(409, message, code="wrong_status")
        if not (plans := list(undoing.undo(request.actor, rows_of([job])))):
            raise Problem(409, "The job has been undone already.", code="already_undone")
        return result_of(plans)

    @routes.post("/rules/{int:id}/undo", response=UndoResult)
    def undo_rule(request: ApiRequest, id: int, body: Body[UndoRequest]) -> Any:
        """Undo the rule's jobs since a time, newest first. The rule may have been deleted."""
        rule = Rule.objects.of(request.company).get(pk=id, built_in=False)
        act = undoing.preview if body.dry_run else undoing.undo
        return result_of(act(request.actor, undoing.ended_since(rule.jobs.all(), body.since)))
