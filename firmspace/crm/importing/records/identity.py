"""The keys by which a row finds its record."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import blake2b
from typing import Any

from django.db.models import QuerySet

from firmspace.companies.models import Company
from firmspace.core.money import with_decimals
from firmspace.core.text import folded
from firmspace.crm.models import Contact, Deal
from firmspace.events.models import Change

Values = Mapping[str, Any]
Entries = Iterator[tuple[str, int]]  # keys, each with a record's id

_CONTACT_DETAILS = ("email", "name", "first_name", "last_name", "organisation")
_LAST_COMMA_FIRST = re.compile(r"([^,]+),([^,]+)")
_DEAL_DETAILS = ("contact_id", "amount", "close_date")


@dataclass(frozen=True, slots=True)
class Clues:
    """What a file finds records by, besides external ids. Other keys need not be made."""

    own_ids: bool
    descriptions: bool  # with no id beside them


def own_id(pk: int, created_at: datetime) -> str:
    """For exports. With the time in it, it cannot mean another installation's record."""
    return f"fs{pk}-{created_at.astimezone(UTC):%y%m%d%H%M%S%f}"


def key(*parts: object) -> str:
    return "\x1f".join(map(str, parts))


def id_keys(model: str, values: Values) -> list[str]:
    names = ("own_id", "external_id")
    return [key(model, name, values[name]) for name in names if values.get(name)]


def address_key(email: str) -> str:
    return key("address", email.lower())


def opt_out_key(email: str, external_id: str) -> str:
    return key("opted out", address_key(email), external_id)


def full_name(values: Values) -> str:
    """The same for “Ina Schön” and “Schön, Ina”, and for a “Schön” whose first name is Ina."""
    name, first = values.get("name", ""), values.get("first_name")
    if "," in name and (found := _LAST_COMMA_FIRST.fullmatch(name)):
        return folded(f"{found[2]} {found[1]}")
    if first and not values.get("last_name") and folded(first) not in folded(name):
        return folded(f"{first} {name}")
    return folded(name)


def name_key(values: Values) -> str:
    return key("name", full_name(values), folded(values.get("organisation", "")))


def any_name_key(values: Values) -> str:
    return key("any name", full_name(values))


def fingerprint(*parts: object) -> int:
    """A key that can be stored without what it says."""
    text = key(*parts).encode(errors="replace")
    return int.from_bytes(blake2b(text, digest_size=8).digest(), signed=True)


def imported_as(fingerprint: int) -> str:
    return key("imported as", fingerprint)


def without_address(other_key: str) -> str:
    """Among contacts that have none: a namesake who has an address may be anyone."""
    return key("no address", other_key)


def unnumbered(other_key: str) -> str:
    """Among records that have no external id: one with another id is another record."""
    return key("unnumbered", other_key)


def likeness(values: Values, compared: Collection[str]) -> str:
    """All that tells one deal from another when it has no id."""
    details = {name: values.get(name) for name in _DEAL_DETAILS if name in compared}
    if details.get("amount") is not None:
        details["amount"] = with_decimals(Decimal(str(details["amount"])))
    return key("deal like", folded(values.get("title", "")), *details.values())


def contact_keys(values: Values) -> list[str]:
    return _with_ids("contact", values, _contact_descriptions(values))


def _contact_descriptions(values: Values) -> list[str]:
    by_name = [name_key(values), any_name_key(values)]
    if values.get("email"):
        return [*by_name, address_key(values["email"])]
    return [*by_name, *map(without_address, by_name)]


def stored_contacts(company: Company, clues: Clues) -> Entries:
    return _stored(Contact.objects.of(company), _CONTACT_DETAILS, _contact_descriptions, clues)


def stored_deals(company: Company, compared: Collection[str], clues: Clues) -> Entries:
    rows, details = Deal.objects.of(company), ("title", *compared)
    return _stored(rows, details, lambda values: [likeness(values, compared)], clues)


def deals_as_created(company: Company, compared: Collection[str]) -> Entries:
    """A deal that was edited since its import is still the one that its row means."""
    changes = Change.objects.of(company).filter(record_type="deal", kind=Change.Kind.CREATED)
    changes = changes.filter(record_id__in=Deal.objects.of(company).values("pk"))
    for pk, values in changes.values_list("record_id", "after").iterator():
        yield likeness(values, compared), pk


def _with_ids(model: str, values: Values, natural: list[str]) -> list[str]:
    adoptable = [] if values.get("external_id") else map(unnumbered, natural)
    return [*id_keys(model, values), *natural, *adoptable]


def _stored(
    rows: QuerySet[Any],
    details: Sequence[str],
    describe: Callable[[Values], list[str]],
    clues: Clues,
) -> Entries:
    model = rows.model._meta.model_name or ""
    ids = ["pk", "external_id", *(["created_at"] if clues.own_ids else [])]
    for values in rows.values(*ids, *details).iterator():
        if clues.own_ids:
            values["own_id"] = own_id(values["pk"], values["created_at"])
        natural = describe(values) if clues.descriptions or not values["external_id"] else []
        for each in _with_ids(model, values, natural):
            yield each, values["pk"]
