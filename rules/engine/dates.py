"""The dates that time rules watch, read from records or from their changes. No queries."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from firmspace.billing.describe import document_data
from firmspace.billing.models import Document, Status
from firmspace.core.actor import Actor
from firmspace.crm.describe import event_about, task_data
from firmspace.crm.kinds import as_date
from firmspace.crm.models import Contact, Deal, Stage, Task
from firmspace.events.models import Change, Event
from rules.language.timing import TOUCHED, Reading, Schedule, stamp
from rules.language.triggers import trigger_named
from rules.models import Rule

# By the group with which a date's path begins.
MODELS: dict[str, Any] = {"deal": Deal, "task": Task, "document": Document, "customer": Contact}
_GROUPS = {model._meta.model_name: group for group, model in MODELS.items()}
_COLUMNS = {"deal": "close_date", "task": "due_date", "document": "due_date"}
_OPEN_DOCUMENT = (Status.DRAFT, Status.SENT, Status.OVERDUE)


def model_of(field: str) -> Any:
    return MODELS[field.partition(".")[0]]


def schedule_of(rule: Rule) -> Schedule | None:
    return Schedule.of(rule.trigger, rule.trigger_params)


def dates_in(record_type: str, values: Mapping[str, Any]) -> dict[str, date]:
    """By path, the dates among a record's fields or in a snapshot of them."""
    if (group := _GROUPS.get(record_type)) is None:
        return {}
    candidates = {f"custom.{name}": value for name, value in values.get("custom", {}).items()}
    if column := _COLUMNS.get(group):
        candidates[column] = values.get(column)
    dates = {}
    for name, value in candidates.items():
        with suppress(ValueError):
            dates[f"{group}.{name}"] = as_date(value)
    return dates


def value_of(field: str, record: Any, touched_at: datetime | None) -> date | None:
    if field == TOUCHED:
        return touched_at or record.created_at
    return dates_in(record._meta.model_name, vars(record)).get(field)


def is_touch(record_type: str, values: Mapping[str, Any], writer: Actor | Change) -> bool:
    """Whether a write is work on its deal. A rule's is not, or a nudge would reset its clock."""
    if writer.job_id is not None or values.get("automatic"):  # an out-of-office, or a bounce
        return False
    if record_type in ("task", "note", "document"):
        return writer.user_id is not None  # not the daily run
    return record_type in ("deal", "message")


def is_finished(rule: Rule, record: Any, stage: Stage | None) -> bool:
    """Nothing is left to be reminded of. A rule that names a closed stage does want its deals."""
    match record:
        case Deal():
            return stage is None or (stage.kind != Stage.Kind.OPEN and stage.pk != rule.stage_id)
        case Task():
            return record.done
        case Document():
            return record.status not in _OPEN_DOCUMENT
    return False


def readings(field: str, changes: Iterable[Change]) -> list[Reading]:
    """A date's history, from one record's changes in order, for `Schedule.firings`.

    For TOUCHED, add the changes of the deal's tasks, notes, mails and documents. A change does not
    say whether an import kept rules off, so only a rule's writes count as not catching up.
    """
    found: list[Reading] = []
    for change in changes:
        kind, value = change.record_type, None
        if change.kind == Change.Kind.DELETED:
            if _GROUPS.get(kind) != field.partition(".")[0]:
                continue
        elif field != TOUCHED:
            if field.split(".")[1] not in change.after:
                continue
            value = dates_in(kind, change.after).get(field)
        elif kind == "deal" and change.kind == Change.Kind.CREATED:
            value = datetime.fromisoformat(change.after["created_at"])
        elif is_touch(kind, change.after, change):
            value = change.at
        else:
            continue
        if not found or found[-1].value != value:
            found.append(Reading(value, change.at, change.job_id is None))
    return found


def time_event(rule: Rule, field: str, record: Any, value: date, at: datetime) -> Event:
    """The unpublished event of an occurrence. The record comes with its deal and customer."""
    event = event_on(rule, record, at)
    event.data["timer"] = {"rule_id": rule.pk, "field": field, "stamp": stamp(value)}
    return event


def event_on(rule: Rule, record: Any, at: datetime) -> Event:
    """As if the rule's trigger happened to a deal, a task, a document or a contact."""
    about: dict[str, Any]
    match record:
        case Deal():
            about = {"deal": record}
        case Task():
            about = {"deal": record.deal, "data": task_data(record)}
        case Document():
            about = {"deal": record.deal, "contact": record.contact, "data": document_data(record)}
        case _:
            about = {"contact": record}
    event = event_about(trigger_named(rule.trigger), record, **about)
    event.company_id, event.at = rule.company_id, at
    return event
