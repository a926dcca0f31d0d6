from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from ninja import Body, Query
from pydantic import AwareDatetime, Field

from firmspace.api import ApiRequest, Input, Page, Paging, Problem, Routes, page
from firmspace.api.resources import Resource
from firmspace.api.schemas import Shape
from firmspace.core.actor import Actor
from rules.api import requesting
from rules.engine import by_hand
from rules.engine.executors.local import run_at_once
from rules.engine.queue.transitions import RESTARTABLE, STUCK, rows_of
from rules.inbox import incidents
from rules.models import Attempt, Job, Run, Status
from rules.undo.changes import with_undo

Try: Any = Shape(Attempt).output(
    "Attempt",
    [
        "number",
        "rule_version",
        "started_at",
        "ended_at",
        "outcome",
        "error_class",
        "code",
        "message",
        "sent_at",
        "recipient",
        "reference",
        "worker",
        "progress",
    ],
)


class Jobs(Resource):
    path = "jobs"
    model = Job
    read_only = [
        "rule_id",
        "run_id",
        "event_id",
        "deal_id",
        "status",
        "due_at",
        "run_at",
        "ended_at",
        "code",
        "error_class",
        "attempts",
        "event.trace_id",
        "progress",
        "cancelled_because",
        "undone_at",
    ]
    types = {"progress": int | None, "cancelled_because": str, "undone_at": datetime | None}
    filters = ["status", "rule_id", "run_id", "deal_id", "code", "error_class", "event.trace_id"]

    def rows(self, request: ApiRequest) -> QuerySet:
        rows: QuerySet = super().rows(request).annotate(progress=Attempt.of_last("progress"))
        return with_undo(rows).prefetch_related(
            "rule", "run", "interventions__user", "reviews__decided_by"
        )

    def by_hand(self, request: ApiRequest, pk: int, act: Callable[[Actor, Job], int]) -> Any:
        """The job as the act left it."""
        done = act(request.actor, self.find(request, pk))
        job = self.find(request, pk)
        if not done:
            raise wrong_status(job)
        return job


def wrong_status(row: Job | Run) -> Problem:
    message = f"That cannot be done to a {row._meta.model_name} whose status is {row.status}."
    return Problem(409, message, code="wrong_status")


def _run_now(actor: Actor, job: Job) -> int:
    """With an `Idempotency-Key` the commit comes after the reply is stored, so do not await it."""
    if count := by_hand.run_now(actor, job):
        run_at_once([job])
    return count


class Confirmation(Input):
    evidence: str | None = Field(None, max_length=2000, description="How you know that it is done.")


class Expectation(Input):
    if_status: Status | None = Field(None, description="Answer 409 if the job has any other.")


class Postponement(Input):
    until: AwareDatetime


def _cancel(if_status: Status | None, actor: Actor, job: Job) -> int:
    rows = rows_of([job])
    return by_hand.cancel(actor, rows.filter(status=if_status) if if_status else rows)


def _retry(actor: Actor, job: Job) -> int:
    if rows_of([job]).filter(STUCK).exclude(RESTARTABLE).exists():
        message = "This step's run has ended, or has gone on with its steps for a failure."
        raise Problem(409, message, code="run_moved_on")
    if count := incidents.settle_one(actor, rows_of([job]), by_hand.retry):
        run_at_once([job])  # as in `_run_now`
    return count


def mount(routes: Routes) -> None:
    jobs = Jobs()
    jobs.mount(routes)
    requesting.mount(routes, jobs)

    @routes.get("/jobs/{int:id}/attempts", response=Page[Try])
    def list_attempts(request: ApiRequest, id: int, paging: Query[Paging]) -> Any:
        """Each try at the job, oldest first."""
        return page(jobs.find(request, id).tries.all(), paging)

    @routes.post("/jobs/{int:id}/cancel", response=jobs.output)
    def cancel_job(request: ApiRequest, id: int, body: Body[Expectation | None] = None) -> Any:
        """Cancel a job that waits, or discard one that failed or is unknown. Its run stops."""
        return jobs.by_hand(request, id, partial(_cancel, body.if_status if body else None))

    @routes.post("/jobs/{int:id}/run-now", response=jobs.output)
    def run_job_now(request: ApiRequest, id: int) -> Any:
        """Make a queued job due. It is checked as ever, and waits on if its rule is paused.

        For a workflow's wait, this is its timeout.
        """
        return jobs.by_hand(request, id, _run_now)

    @routes.post("/jobs/{int:id}/postpone", response=jobs.output)
    def postpone_job(request: ApiRequest, id: int, body: Body[Postponement]) -> Any:
        """Move a queued job to a later time than its `run_at`."""
        return jobs.by_hand(request, id, partial(by_hand.postpone, until=body.until))

    @routes.post("/jobs/{int:id}/retry", response=jobs.output)
    def retry_job(request: ApiRequest, id: int) -> Any:
        """Queue a failed job again. For an unknown one, this is your word that nothing arrived."""
        return jobs.by_hand(request, id, _retry)

    @routes.post("/jobs/{int:id}/mark-done", response=jobs.output)
    def mark_job_done(request: ApiRequest, id: int, body: Body[Confirmation | None] = None) -> Any:
        """Declare the work of a failed or unknown job done. The journal says on whose word."""
        with request.company.locale():
            evidence = (body and body.evidence) or _("Confirmed through the API.")
        return jobs.by_hand(request, id, partial(by_hand.mark_done, evidence=evidence))
