"""Where the end of a step leads its run. No effects, no queries: the simulations use it too."""

from collections.abc import Container, Mapping
from datetime import datetime, timedelta

from django.utils.translation import gettext as _
from pydantic_core import to_json

from firmspace.core.text import one_line
from firmspace.events.models import Event
from rules.actions import ALL_ACTIONS
from rules.actions.verdicts import Stop
from rules.engine.decision.checks.steps import awaits_a_reply
from rules.engine.results.outcomes import Outcome
from rules.language.placeholders import MAX_OUTPUT
from rules.models import Job, Mode, Rule, Run, RunStatus, Status
from rules.workflows.tree import ON_FAILURE, pinned

UNAPPROVED = ("review_rejected", "review_expired")

Steps = Mapping[int, Rule]  # by id; a deleted one is not among them


def starts_a_run(outcome: Outcome) -> bool:
    """Marking a job as done never has an effect, nor does it for a start that has failed."""
    return _is_done(outcome) and outcome.code != "marked_done"


def _is_done(outcome: Outcome) -> bool:
    return outcome.is_success or outcome.code == "shadow"


def begin(workflow: Rule, event: Event, steps: Steps) -> Run:
    """Unsaved, at its first step."""
    ids = {step.step_key: pk for pk, step in steps.items() if step.workflow_id == workflow.pk}
    run = Run.new(
        company_id=workflow.company_id,
        version=workflow.version,
        deal_id=event.deal_id,
        contact_id=event.contact_id,
        ahead=pinned(workflow.params["steps"], ids),
        listens_since=event.at,
    )
    run.workflow, run.event = workflow, event
    return run


def happening(run: Run) -> tuple[int, str, int | None]:
    """What a run has in common with an older one that it may replace."""
    return run.workflow_id, run.event.subject_type, run.event.subject_id


def follow(run: Run, job: Job, outcome: Outcome, steps: Steps, now: datetime) -> Rule | None:
    """Changes the run as the outcome of its job demands. Returns the step to queue, if any."""
    if job.rule.is_workflow:
        return _next(run, steps, now)
    node, *rest = run.ahead
    if outcome.status == Status.QUEUED:  # a person tries it again
        _set(run, RunStatus.RUNNING)
    elif outcome.status == Status.UNKNOWN:
        _set(run, RunStatus.BLOCKED, outcome.code, outcome.message)
    elif outcome.error_class or outcome.code in UNAPPROVED:
        if has_steps_for_a_failure(run, steps):
            _set(run, RunStatus.RUNNING, outcome.code, outcome.message)
            run.ahead, run.has_failed = node[ON_FAILURE], True
            return _next(run, steps, now)
        if outcome.error_class:
            _set(run, RunStatus.BLOCKED, outcome.code, outcome.message)
        else:
            stop(run, Stop(outcome.code, outcome.message), now)
    elif outcome.stops_run or outcome.status == Status.FAILED:  # and nobody could mend it
        stop(run, Stop(outcome.code, outcome.message), now)
    elif outcome.status == Status.CANCELLED and job.rule_id in steps:
        stop(run, switched_off(), now)
    else:
        _set(run, RunStatus.RUNNING)
        _remember(run, job, outcome, now)
        run.ahead = [*node.get(outcome.output.get("branch"), ()), *rest]
        return _next(run, steps, now)
    return None


def has_steps_for_a_failure(run: Run, step_ids: Container[int]) -> bool:
    """At its present step, by the tree that it began with. `step_ids` are those not deleted."""
    return any(each["id"] in step_ids for each in run.ahead[0].get(ON_FAILURE, ()))


def stop(run: Run, why: Stop, now: datetime) -> None:
    run.status, run.ended_at = RunStatus.STOPPED, now
    run.code, run.reason = why.code, one_line(why.message, 300)


def switched_off() -> Stop:
    return Stop("switched_off", _("The workflow was switched off."))


def _next(run: Run, steps: Steps, now: datetime) -> Rule | None:
    while run.ahead and run.ahead[0]["id"] not in steps:
        run.ahead = run.ahead[1:]
    if not run.ahead:
        run.status = RunStatus.FAILED if run.has_failed else RunStatus.FINISHED
        run.ended_at = now
    elif steps[run.ahead[0]["id"]].mode == Mode.OFF:
        stop(run, switched_off(), now)
    else:
        run.step_id = run.ahead[0]["id"]
        return steps[run.ahead[0]["id"]]
    return None


def _set(run: Run, status: RunStatus, code: str = "", reason: str = "") -> None:
    run.status = status
    if code or not run.has_failed:  # on the steps for a failure, it keeps saying which
        run.code, run.reason = code, one_line(reason, 300)


def _remember(run: Run, job: Job, outcome: Outcome, now: datetime) -> None:
    step, output = job.rule, outcome.output
    has_effect = ALL_ACTIONS[step.action].has_effect
    if outcome.moved_to and job.deal_id == run.event.deal_id:
        run.moved_to = outcome.moved_to
    if output:
        fits = awaits_a_reply(step) or len(to_json(output)) <= MAX_OUTPUT  # mail has its own limit
        kept = (
            output if fits else {name: output[name] for name in {"branch", "event"} & output.keys()}
        )
        run.outputs = run.outputs | {step.step_key: kept}
    if heard := not has_effect and output.get("event"):
        run.listens_since = datetime.fromisoformat(heard["at"]) + timedelta.resolution
        run.moved_to, run.outlives_occasion = heard["stage_id"] or run.moved_to, True
    if has_effect and _is_done(outcome):
        run.has_acted, run.listens_since = True, max(run.listens_since, outcome.acted_at or now)
        run.has_shadowed |= outcome.code == "shadow"
        # A date that the run itself has moved on is no reason to stop it.
        watched = job.event.data.get("timer", {}).get("field")
        run.outlives_occasion |= watched in step.params.get("values", ())
