"""Whose a form's answers or a hook's body are, if no rule has written a contact from them."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from firmspace.companies.models import Company
from firmspace.companies.team import colleagues
from firmspace.events.catalogue import SOURCE
from firmspace.events.models import Event

_ADDRESS = re.compile(r"[^\s@/\"]+@[^\s@/\"]+")


def events_from(company: Company, addresses: Collection[str]) -> set[int]:
    """Those that have one of the addresses, and no other outsider's as a list of people would."""
    events = Event.objects.of(company).filter(subject_type="", data__has_key=SOURCE)
    staff = {address.lower() for address in colleagues(company).values_list("email", flat=True)}
    return {
        pk
        for pk, data in events.values_list("pk", "data").iterator()
        if (outsiders := set(_addresses_in(data.get("data"))) - staff) and outsiders <= {*addresses}
    }


def _addresses_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _addresses_in(part)
    elif isinstance(value, str) and _ADDRESS.fullmatch(value.strip()):
        yield value.strip().lower()
