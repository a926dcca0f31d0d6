"""Which of a record's values the CRM gets, flat as in `Link.seen`."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.utils.text import capfirst

from firmspace.connectors.mapping import CUSTOM, MODELS, Flat, RecordMapping
from firmspace.crm.models import Note
from firmspace.events.snapshots import plain

CARRIED: dict[str, Any] = MODELS | {"note": Note}
PARENTS = {"contact_id": "contact", "deal_id": "deal"}
# Not every CRM keeps an opt-out, and none lets us lift one. It holds here all the same.
CONSENT = "email_opt_out"
_NAME = ("name", "first_name", "last_name")
_COLUMNS = {
    "contact": (*_NAME, "organisation", "email", "phone", CONSENT),
    "deal": ("title", "stage_id", "contact_id", "owner_id", "amount", "close_date"),
    "task": ("title", "kind", "details", "deal_id", "assignee_id", "due_date", "done"),
    "note": ("body", "deal_id", "contact_id"),
}
_KIN = ({*_NAME}, {"amount", "foreign_amount", "foreign_currency"})


def carried_values(record: Any, mapping: RecordMapping) -> Flat:
    kind = record._meta.model_name
    values = {name: plain(getattr(record, name)) for name in _COLUMNS[kind]}
    for field in mapping.custom_fields(kind).values() if hasattr(record, "custom") else ():
        values[CUSTOM + field.name] = record.custom.get(field.name)
    return values


def may_differ(record: Any, changed: Iterable[str]) -> bool:
    """It makes no query, so that a write to other columns costs none."""
    return not {*_COLUMNS[record._meta.model_name], "custom"}.isdisjoint(changed)


def is_empty(value: Any) -> bool:
    return value is None or value is False or value == ""


def agree(name: str, one: Flat, other: Flat) -> bool:
    first, second = one.get(name), other.get(name)
    if name == "amount" and first and second:
        return Decimal(first) == Decimal(second)
    return bool(first == second or {first, second} == {None, ""})


def with_kin(names: Iterable[str]) -> set[str]:
    """With those that a CRM derives from them."""
    given = set(names)
    return given.union(*(kin for kin in _KIN if kin & given))


def labels(kind: str, names: Iterable[str], mapping: RecordMapping) -> str:
    def label(name: str) -> str:
        if not name.startswith(CUSTOM):
            return str(capfirst(CARRIED[kind]._meta.get_field(name).verbose_name))
        known = {CUSTOM + each.name: each.label for each in mapping.custom_fields(kind).values()}
        return known.get(name, name.removeprefix(CUSTOM))

    return ", ".join(map(label, names))
