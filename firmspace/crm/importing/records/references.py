"""The people whom a deal's row names: its owner and its customer."""

from collections import defaultdict
from collections.abc import Collection
from itertools import count
from typing import Any

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.companies.team import colleagues
from firmspace.core.text import folded
from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.records import identity
from firmspace.crm.importing.records.ledger import Ledger
from firmspace.crm.models import Contact

_PERSONAL = ("first_name", "last_name", "organisation", "email", "email_opt_out")
_RENAMED = {"contact": "name", "contact_id": "external_id", "contact_own_id": "own_id"}


def owners_by_name(company: Company) -> dict[str, int]:
    """By address, name and “Last, First”. A name that two members share means neither."""
    found = defaultdict(set)
    for user in colleagues(company):
        first, _space, last = user.name.rpartition(" ")
        for name in (user.email, user.name, f"{last}, {first}"):
            found[folded(name)].add(user.pk)
    return {name: ids.pop() for name, ids in found.items() if len(ids) == 1}


def name_of(values: identity.Values) -> str:
    """What a new contact will be called."""
    parts = " ".join(values[name] for name in ("first_name", "last_name") if name in values)
    return str(values.get("name") or parts or values.get("organisation") or values.get("email", ""))


def pop_customer(values: dict[str, Any]) -> dict[str, Any]:
    """Take what describes the customer out of a deal's values, as a contact's."""
    names = [name for name in (*_RENAMED, *_PERSONAL) if name in values]
    customer = {_RENAMED.get(name, name): values.pop(name) for name in names}
    return customer | {"name": name} if (name := name_of(customer)) else customer


class Customers:
    """Finds contacts, and drafts those that are missing, each once."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._drafts: dict[str, list[Contact]] = defaultdict(list)
        self._stand_ins = count(-1, -1)

    def find(self, customer: identity.Values) -> int | Contact | None:
        """An id, or a draft that has none yet."""
        for key in self._keys(customer):
            found = [*self._ledger.find(key), *self._drafts.get(key, ())]
            if (
                found
                and key.startswith(identity.unnumbered(""))
                and not self._adopts(key, customer)
            ):
                continue
            if len(found) > 1 and "email" not in customer:
                message = _("Several contacts are called “%(name)s”. Add an address or an id.")
                raise Rejected(message % {"name": customer["name"]})
            if found:
                return found[0]
        return None

    def _adopts(self, key: str, customer: identity.Values) -> bool:
        """A contact without an id stands for one of the file's ids. The next is a namesake's."""
        number = identity.fingerprint(customer["external_id"])
        return "email" in customer or self._ledger.mark(f"adopted {key}", number) == number

    def _keys(self, customer: identity.Values) -> list[str]:
        if "email" in customer:
            natural = [identity.address_key(customer["email"])]
        elif "name" not in customer:
            natural = []
        elif "organisation" in customer:
            natural = [
                identity.name_key(customer),
                identity.name_key(dict(customer, organisation="")),
            ]
        else:
            natural = [identity.any_name_key(customer)]
        if "external_id" in customer:
            natural = list(map(identity.unnumbered, natural))
        return identity.id_keys("contact", customer) + natural

    def draft(self, customer: identity.Values) -> Contact:
        contact = Contact(**{name: value for name, value in customer.items() if name != "own_id"})
        for key in identity.contact_keys(customer):
            self._drafts[key].append(contact)
        return contact

    def stand_in_for(self, draft: Contact) -> None:
        """A dry run stores nobody. The draft gets an id that no contact has."""
        draft.pk = next(self._stand_ins)
        details = {name: getattr(draft, name) for name in ("name", "external_id", *_PERSONAL)}
        self._ledger.add_details([(identity.key("stand-in", draft.pk), draft.pk, details)])

    def by_id(self, ids: Collection[int]) -> dict[int, Contact]:
        keys = (identity.key("stand-in", pk) for pk in ids if pk < 0)
        found = {pk: Contact(pk, **each) for key in keys for pk, each in self._ledger.details(key)}
        return found | Contact.across_companies.in_bulk([pk for pk in ids if pk > 0])

    def remember_drafts(self) -> None:
        """Move those that have got their ids to the ledger."""
        drafts = [(key, contact) for key, contacts in self._drafts.items() for contact in contacts]
        self._ledger.add((key, contact.pk) for key, contact in drafts if contact.pk)
        self._drafts.clear()
        for key, contact in drafts:
            if not contact.pk:
                self._drafts[key].append(contact)
