"""The contact whom a row means when it has nothing but a name to go by."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.text import folded
from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.headings import CUSTOM
from firmspace.crm.importing.records import identity
from firmspace.crm.importing.records.ledger import Ledger, taken
from firmspace.crm.importing.values.cells import letters
from firmspace.crm.models import Contact
from firmspace.events.models import Change

_DETAILS = ("salutation", "first_name", "last_name", "organisation", "phone", "address", "vat_id")
_PHONE_DIGITS = 7  # that must be the same; what stands before them may be a country's code


class Namesakes:
    """Among the contacts that have no e-mail address: one who has may be anyone."""

    def __init__(self, company: Company, ledger: Ledger) -> None:
        self._ledger = ledger
        rows = Contact.objects.of(company).filter(email="")
        stored = rows.values("pk", "name", "external_id", "custom", *_DETAILS).iterator()
        self._ledger.add_details((identity.full_name(v), v.pop("pk"), flat(v)) for v in stored)

    def take(self, values: identity.Values, row: int) -> int | None:
        """The one who has all that the row says, or else the only one who contradicts nothing."""
        possible = []
        for pk, stored in self._ledger.details(identity.full_name(values)):
            if stored["external_id"] and "external_id" in values:
                continue
            details = [name for name in values if name in _DETAILS or name.startswith(CUSTOM)]
            known = [name for name in details if stored.get(name) not in (None, "")]
            if all(_agrees(name, values, stored) for name in known):
                if len(known) == len(details):
                    possible = [pk]
                    break
                possible.append(pk)
        if len(possible) > 1 and "external_id" not in values:
            message = _("Several contacts are called “%(name)s”. Add an address or an id.")
            raise Rejected(message % {"name": values["name"]})
        if len(possible) != 1:
            return None
        self._ledger.mark(taken(possible[0]), row)
        return possible[0]


def flat(stored: identity.Values) -> dict[str, Any]:
    """With the custom values beside the others, as a row has them."""
    return {**stored, **{CUSTOM + name: value for name, value in stored.get("custom", {}).items()}}


def words(address: str) -> set[str]:
    text = re.sub(r"str(asse\b|\.|\b)", " str ", folded(address))
    return set(map(letters, re.findall(r"\d+(?: ?[a-z]\b)?|[^\W\d]+", text)))


def fingerprint_of(values: identity.Values) -> int:
    """Of all that a row says about who it is, apart from ids."""
    if values.get("email"):
        return identity.fingerprint(identity.full_name(values), values["email"].lower())
    names = sorted(name for name in values if name in _DETAILS or name.startswith(CUSTOM))
    details = (f"{name}={values[name]}" for name in names if values[name] not in (None, ""))
    return identity.fingerprint(identity.full_name(values), *details)


def contacts_as_created(company: Company) -> Iterator[tuple[str, int]]:
    """A contact that was edited since its import is still the one that its row means."""
    changes = Change.objects.of(company).filter(record_type="contact")
    edited = changes.filter(kind=Change.Kind.UPDATED).values("record_id")
    changes = changes.filter(kind=Change.Kind.CREATED, record_id__in=edited)
    unnumbered = Contact.objects.of(company).filter(external_id="")
    changes = changes.filter(record_id__in=unnumbered.values("pk"))
    for pk, values in changes.values_list("record_id", "after").iterator():
        found_by = identity.imported_as(fingerprint_of(flat(values)))
        yield from ((found_by, pk), (identity.unnumbered(found_by), pk))


def _agrees(name: str, values: identity.Values, stored: dict[str, Any]) -> bool:
    value = values[name]
    if name == "address":  # one may say more than the other
        return words(value) <= words(stored[name]) or words(value) >= words(stored[name])
    if name == "phone":  # either side may have the other's as a further number
        pairs = [(value, other) for other in (stored[name], *_custom(stored))]
        pairs += [(stored[name], other) for other in _custom(values)]
        return any(_is_same_number(*pair) for pair in pairs)
    if isinstance(value, str):
        return letters(value) == letters(str(stored[name]))
    return bool(value == stored[name])


def _custom(values: identity.Values) -> list[str]:
    return [str(value) for name, value in values.items() if name.startswith(CUSTOM)]


def _is_same_number(one: str, other: str) -> bool:
    """“030 5550101” is “+49 (0)30 555 01 01”."""
    digits = (re.sub(r"\(0\)|\D", "", number).lstrip("0") for number in (one, other))
    short, long = sorted(digits, key=len)
    return short == long or (len(short) >= _PHONE_DIGITS and long.endswith(short))
