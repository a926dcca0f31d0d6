"""The changes that can be taken back, and how to read them value by value."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from firmspace.billing.services import documents
from firmspace.core.planning import unindexed
from firmspace.crm.services import contacts, deals, notes, notifications, tasks, variables
from firmspace.events.models import Change
from firmspace.events.records import Records
from rules.models import Intervention, Job

Key = tuple[str, int]  # a record's type and id
Values = dict[str, Any]  # by attname, and each custom field by itself, as "custom.NAME"

# By record type, in the order in which they are locked.
SERVICES: dict[str, Records[Any]] = {
    "deal": deals,
    "contact": contacts,
    "document": documents,
    "task": tasks,
    "note": notes,
    "notification": notifications,
    "variable": variables,
}
CUSTOM = "custom."


def with_undo(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """`wrote` says that it has left changes for an undo to look at. A note says what stayed."""
    changes = Change.across_companies.filter(job_id=OuterRef("pk"))
    sending = Q(record_type="document", kind=Change.Kind.UPDATED)  # that stays
    known = changes.filter(unindexed(Q(record_type__in=SERVICES) & ~sending))
    return jobs.annotate(
        wrote=Exists(known),
        undone_at=Subquery(_undos().values("at")[:1]),
        is_undone_in_part=Exists(_undos().exclude(note="")),
    )


def not_undone(jobs: QuerySet[Job]) -> QuerySet[Job]:
    return jobs.filter(~Exists(_undos()))


def _undos() -> QuerySet[Intervention]:
    return Intervention.across_companies.filter(job=OuterRef("pk"), kind=Intervention.Kind.UNDO)


def key_of(change: Change) -> Key:
    return change.record_type, change.record_id


def values_in(model: Any, fields: Mapping[str, Any]) -> Values:
    """Of a record's `vars` or of a snapshot, which may be older than some of its columns."""
    known = (field for field in model._meta.fields if field.attname in fields)
    values = {field.attname: field.to_python(fields[field.attname]) for field in known}
    custom = values.pop("custom", {})
    return values | {CUSTOM + name: value for name, value in custom.items()}


def differing(old: Values, new: Values) -> list[str]:
    return [name for name in old | new if old.get(name) != new.get(name)]


def as_edit(values: Values, record: Any) -> dict[str, Any]:
    """For the record's service. Custom fields that `values` does not name stay as they are."""
    edit = {name: value for name, value in values.items() if not name.startswith(CUSTOM)}
    if named := {n.removeprefix(CUSTOM): value for n, value in values.items() if n not in edit}:
        custom = (record.custom | named).items()
        edit["custom"] = {n: value for n, value in custom if value is not None or n not in named}
    return edit
