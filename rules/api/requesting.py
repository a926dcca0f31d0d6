"""`POST /jobs`: one rule, for one record."""

from typing import Any

from django.utils import timezone
from ninja import Status
from pydantic import Field

from firmspace.api import ApiRequest, Input, Integer, Problem, Routes
from firmspace.api.resources import Resource
from firmspace.billing.models import Document
from firmspace.events.models import Event
from rules.engine.decision.facts.loading import SUBJECTS
from rules.engine.enqueue.jobs import request_job
from rules.models import Rule
from rules.simulation.past.changes import supposed_change
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger, first_of
from rules.triggers.events import event_on
from rules.triggers.timetable.trigger import SCHEDULE, is_digest

_RECORDS = ("document", "task", "deal", "contact")


class ForOneRecord(Input):
    fingerprint: str = Field(min_length=1, max_length=255, description="The same for a repeat.")
    deal_id: Integer | None = None
    contact_id: Integer | None = None
    task_id: Integer | None = None
    document_id: Integer | None = None
    data: dict[str, Any] = Field({}, description="For a rule with a custom trigger.")


class JobRequest(ForOneRecord):
    rule_id: Integer


def mount(routes: Routes, jobs: Resource) -> None:
    @routes.post("/jobs", response={201: jobs.output, 200: jobs.output})
    def request_a_job(request: ApiRequest, body: JobRequest) -> Any:
        """Runs a rule for the one record that its trigger is about, with its delay and its checks.

        A repeat with the same rule, record and fingerprint answers 200, with the first job.
        """
        rule = found(Rule.listed(request.company), "rule", body.rule_id)
        event = event_for(request, body, rule)
        job, is_new = request_job(request.actor, rule, event, body.fingerprint)
        return Status(201 if is_new else 200, jobs.find(request, job.pk))


def event_for(request: ApiRequest, body: ForOneRecord, rule: Rule) -> Event:
    """The one with which the rule's chain would have begun."""
    field = "rule_id" if isinstance(body, JobRequest) else "workflow_id"
    rule = first_of(rule)
    trigger = trigger_named(data_trigger(rule))
    if trigger is SCHEDULE or is_digest(rule):
        raise _invalid(field, "no_record", "This rule's jobs are about no single record.")
    if "message" in trigger.groups:
        raise _invalid(field, "needs_mail", "Only a received e-mail can start this rule.")
    if body.data and "data" not in trigger.groups:
        raise _invalid("data", "invalid", "Only a rule with a custom trigger takes data.")
    name = next((name for name in _RECORDS if name in trigger.groups), "contact")
    if [each for each in _RECORDS if getattr(body, f"{each}_id") is not None] != [name]:
        message = f"This rule is about a {name}. Give {name}_id, and no other record."
        raise _invalid(f"{name}_id", "required", message)
    rows = SUBJECTS[name].objects.of(request.company)
    record = found(rows, name, getattr(body, f"{name}_id"))
    if isinstance(record, Document) and not trigger.name.startswith((record.kind, "document.")):
        raise _invalid("document_id", "other_kind", "This rule is for another kind of document.")
    event = event_on(rule, record, timezone.now())
    event.data |= {"data": body.data} if "data" in trigger.groups else {}
    event.data |= supposed_change(rule, record)
    return event


def found(rows: Any, name: str, pk: int) -> Any:
    if record := rows.filter(pk=pk).first():
        return record
    raise _invalid(f"{name}_id", f"unknown_{name}", f"Your company has no such {name}.")


def _invalid(field: str, code: str, message: str) -> Problem:
    return Problem.listing(422, [(field, code, message)])
