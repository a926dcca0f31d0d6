"""Events that no service has published: a timer's, and those that are asked for or supposed."""

from datetime import date, datetime
from typing import Any

from firmspace.billing.describe import document_data
from firmspace.billing.models import Document
from firmspace.crm.describe import event_about, task_data
from firmspace.crm.models import Deal, Task
from firmspace.events.models import Event
from rules.models import Rule
from rules.triggers import trigger_named
from rules.triggers.dates.schedule import stamp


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
