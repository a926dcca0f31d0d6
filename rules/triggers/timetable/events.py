"""The unsaved events of a round: about one record, about one person's digest, or about nothing."""

from datetime import datetime
from typing import Any

from firmspace.companies.models import User
from firmspace.events.models import Event
from rules.models import Rule
from rules.models.timer import ROUND
from rules.triggers.events import event_on
from rules.triggers.timetable.times import RuleTimetable


def record_event(rule: Rule, record: Any, at: datetime) -> Event:
    """The record comes with its deal and customer."""
    event = event_on(rule, record, at)
    event.data[ROUND] = mark(rule, at)
    return event


def plain_event(rule: Rule, at: datetime, **remarks: Any) -> Event:
    data = {ROUND: mark(rule, at) | remarks}
    return Event(company_id=rule.company_id, type=rule.trigger, at=at, data=data)


def digest_event(rule: Rule, owner: User, at: datetime) -> Event:
    event = plain_event(rule, at, owner_id=owner.pk)
    event.data["owner"] = {"name": str(owner), "email": owner.email}
    return event


def listing_event(rule: Rule, record: Any, at: datetime) -> Event:
    """Only for judging whether a digest lists the record. That takes no frozen data."""
    kind = record._meta.model_name
    ids = vars(record) | {f"{kind}_id": record.pk}
    return Event.new(
        company_id=rule.company_id,
        type=rule.trigger,
        at=at,
        subject_type=kind,
        subject_id=record.pk,
        deal_id=ids.get("deal_id"),
        contact_id=ids.get("contact_id"),
    )


def mark(rule: Rule, at: datetime) -> dict[str, Any]:
    timetable = RuleTimetable.of(rule.trigger_params)
    following = next(timetable.after(at, rule.company.zone)).isoformat()
    kind = {"over": timetable.over, "digest": timetable.digest}
    return {"rule_id": rule.pk, **kind, "next": following}
