"""Finds the record that is here already, from an import or an earlier connection."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Lower

from firmspace.companies.models import Company
from firmspace.connectors.mapping import MODELS, Flat
from firmspace.connectors.models import Link
from firmspace.core.text import folded
from firmspace.crm.importing.records.identity import full_name
from firmspace.events.snapshots import plain

# Of links. The CRM may have such a record already, so it is not created until all have been read.
AWAITS_FIRST_SYNC = Q(
    kind__in=["contact", "deal"], remote_id="", sent_at=None, connection__state__ready_at=None
)

Likeness = Callable[[Mapping[str, Any]], object]


def _address(values: Mapping[str, Any]) -> object:
    return values["email"].lower()


def _title(values: Mapping[str, Any]) -> object:
    return folded(values["title"])


def _customer(values: Mapping[str, Any]) -> object:
    return values["contact_id"]


# An external id may be another system's number, so one of these must agree as well.
_CONFIRMING: dict[str, list[Likeness]] = {
    "contact": [_address, full_name],
    "deal": [_title, _customer],
    "task": [],
}


def adoptable(company: Company, kind: str, wanted: Mapping[str, Flat]) -> dict[str, int]:
    """By the CRM's id, the unlinked record that is the same."""
    if not wanted:
        return {}
    rows = list(_candidates(company, kind, wanted))
    found = {
        row["external_id"]: row["id"]
        for row in rows
        if (values := wanted.get(row.get("external_id", "")))
        and any(like(row) and like(row) == like(values) for like in _CONFIRMING[kind])
    }
    taken, alike = set(found.values()), defaultdict(list)
    for row in rows:
        if row["id"] not in taken and (key := _key_of_ours(kind, row)):
            alike[key].append(row["id"])
    for remote_id, values in wanted.items():
        keys = (key for key in _keys_of_theirs(kind, values) if alike[key])
        if remote_id not in found and (key := next(keys, None)):
            found[remote_id] = alike[key].pop(0)
    return found


def external_ids_taken(company: Company, kind: str, ids: Collection[str]) -> set[str]:
    rows = MODELS[kind].objects.of(company).exclude(external_id="")  # as its index does
    return set(rows.filter(external_id__in=ids).values_list("external_id", flat=True))


def _key_of_ours(kind: str, row: Flat) -> tuple[object, ...] | None:
    """A namesake with another address, or a deal with another number, may be anything."""
    if kind == "task":
        return _keys_of_theirs(kind, row | {"due_date": plain(row["due_date"])})[0]
    if kind == "deal":
        return None if row["external_id"] else (_title(row), _customer(row))
    return (_address(row),) if row["email"] else (full_name(row), folded(row["organisation"]))


def _keys_of_theirs(kind: str, values: Flat) -> list[tuple[object, ...]]:
    if kind == "task":
        return [(_title(values), values["deal_id"], values["due_date"])]
    if kind == "deal":
        return [(_title(values), _customer(values))]
    return [(_address(values),), (full_name(values), folded(values["organisation"]))]


def _candidates(company: Company, kind: str, wanted: Mapping[str, Flat]) -> Iterator[Flat]:
    def all_of(name: str) -> set[str]:
        return {values[name] for values in wanted.values() if values[name]}

    linked = Link.across_companies.filter(kind=kind, record_id=OuterRef("pk")).exclude(
        AWAITS_FIRST_SYNC
    )
    rows = MODELS[kind].objects.of(company).order_by("pk")
    numbered = Q(external_id__in=list(wanted))
    if kind == "task":
        alike = Q(title__in=all_of("title"))
    elif kind == "deal":
        alike = numbered | Q(title__in=all_of("title"), external_id="")
    else:
        rows, addresses = rows.alias(lower=Lower("email")), map(str.lower, all_of("email"))
        alike = numbered | Q(lower__in=set(addresses)) | Q(name__in=all_of("name"))
    yield from rows.filter(alike, ~Exists(linked)).values()
