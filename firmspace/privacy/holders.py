"""Whose record a row is part of, so that a record and its history are kept or changed together.

A row without a holder is a log that belongs to no record, or that only one colleague may read.
"""

from typing import Any, NamedTuple

from firmspace.events.models import Change, Event
from journal.models import Line

JOBS_OF = "jobs_of_"  # before a kind of record: its events and jobs, and all that they have left


class RecordRef(NamedTuple):
    kind: str  # the name of a model, by itself or after `JOBS_OF`
    id: int

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


def nobody(_row: Any) -> None:
    return None


def itself(row: Any) -> RecordRef:
    return RecordRef(row._meta.model_name, row.pk)


def of_change(change: Change) -> RecordRef | None:
    if change.record_type == "variable":  # it quotes whoever a rule last wrote about
        return None
    if change.record_type == "notification":
        return of_job(change)
    return RecordRef(change.record_type, change.record_id)


def of_event(event: Event) -> RecordRef | None:
    if event.contact_id:
        return RecordRef(f"{JOBS_OF}contact", event.contact_id)
    if event.deal_id:
        return RecordRef(f"{JOBS_OF}deal", event.deal_id)
    return RecordRef(event.subject_type, event.subject_id) if event.subject_id else None


def of_job(row: Any) -> RecordRef | None:
    event = _event_behind(row)
    return of_event(event) if event else None


def of_line(line: Line) -> RecordRef | None:
    if event := _event_behind(line):
        return of_event(event)
    return RecordRef(f"{JOBS_OF}deal", line.deal_id) if line.deal_id else itself(line)


def _event_behind(row: Any) -> Event | None:
    return Event.objects.of(row.company_id).filter(jobs__in=[row.job_id]).first()
