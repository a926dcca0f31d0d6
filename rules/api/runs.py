"""Reading, starting and stopping the runs of workflows."""

from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from ninja import Status as Reply
from pydantic import AliasPath, Field

from firmspace.api import ApiRequest, Integer, Problem, Routes, api_names
from firmspace.api.resources import Resource
from firmspace.api.schemas import Output
from firmspace.crm.models import Deal
from firmspace.web.retelling import retold
from rules.api import requesting
from rules.api.jobs import wrong_status
from rules.engine.enqueue.jobs import request_job
from rules.engine.executors.local import run_jobs
from rules.models import Job, Rule, Run, Status
from rules.workflows.stopping import stop_by_hand


class RunStep(Output):
    key: str = Field(validation_alias=AliasPath("rule", "step_key"))
    status: Status
    code: str
    job_id: int = Field(validation_alias="id")
    output: dict[str, Any] = Field(description="What later steps have as `steps.KEY`.")


class RunResource(Resource):
    path = "runs"
    model = Run
    read_only = [
        *("workflow_id", "version", "status", "code", "reason", "deal_id", "contact_id"),
        *("event_id", "event.at", "ended_at", "steps"),
    ]
    types = {"steps": list[RunStep]}
    filters = ["workflow_id", "status", "code", "deal_id", "contact_id", "event_id"]

    def rows(self, request: ApiRequest) -> QuerySet:
        jobs = Job.objects.of(request.company).select_related("rule").order_by("pk")
        return super().rows(request).prefetch_related(Prefetch("jobs", jobs, to_attr="steps"))


class RunRequest(requesting.ForOneRecord):
    workflow_id: Integer


@transaction.atomic
def _start(request: ApiRequest, body: RunRequest) -> tuple[Run, bool]:
    """The run, and whether it is new. If none begins, nothing is stored, so one can ask again."""
    workflows = Rule.listed_workflows(request.company)
    workflow = requesting.found(workflows, "workflow", body.workflow_id)
    event = requesting.event_for(request, body, workflow)
    job, is_new = request_job(request.actor, workflow, event, body.fingerprint)
    # The engine would not wait for a deal that someone is saving, and leave the job to a sweep.
    deals = Deal.objects.of(request.company).filter(pk__in=[job.deal_id])
    list(deals.select_for_update(no_key=True).values("pk"))
    run_jobs([job.pk])
    if run := workflow.runs.filter(event=job.event_id).first():
        return run, is_new
    if attempt := job.tries.last():
        raise Problem(409, f"No run began. {retold(attempt.message)}", code=attempt.code)
    raise Problem(409, "No run began. The workflow is paused, or all are stopped.", code="paused")


def mount(routes: Routes) -> None:
    runs = RunResource()
    runs.mount(routes)

    @routes.post("/runs", response={201: runs.output, 200: runs.output})
    def start_run(request: ApiRequest, body: RunRequest) -> Any:
        """Starts a workflow for the one record that its trigger is about, if its checks allow it.

        A repeat with the same workflow, record and fingerprint answers 200, with the first run.
        """
        with api_names(Run, rule_id="workflow_id"):
            run, is_new = _start(request, body)
        return Reply(201 if is_new else 200, runs.find(request, run.pk))

    @routes.post("/runs/{int:id}/stop", response=runs.output)
    def stop_run(request: ApiRequest, id: int) -> Any:
        """No further step begins. A call that is under way ends as it will."""
        was_open = stop_by_hand(request.actor, runs.find(request, id))
        run = runs.find(request, id)
        if not was_open:
            raise wrong_status(run)
        return run
