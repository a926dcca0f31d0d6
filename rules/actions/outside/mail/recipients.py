"""Whom a rule's e-mail goes to.

`to` is one entry, and `cc` and `bcc` are lists of them. A list is taken apart before its
placeholders are filled, so no value can add a recipient.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.crm.describe import customer_data, deal_data
from firmspace.crm.models import Contact
from firmspace.crm.validators import address_parts
from firmspace.events.models import Event
from firmspace.mail.addresses import spelling
from firmspace.outbound.errors import ErrorClass
from rules.actions.outside.mail.barring import KEY_MISSING, barred
from rules.actions.situation import Situation
from rules.actions.verdicts import Refusal
from rules.language.syntax import validate_message
from rules.language.text import render

CUSTOMER, OWNER = "customer", "owner"
COPIES = ("cc", "bcc")
MAX_COPIES = 5  # in each of the two
MAX_LENGTH = 300  # of all of a mail's addresses in a row, which its attempt records

_ENTRY = re.compile(r"(?:\{\{.*?\}\}|\{%.*?%\}|[^,;])+")


class Recipient(NamedTuple):
    address: str
    name: str = ""
    contact: Contact | None = None  # if it is the customer
    barred: Refusal | None = None


def entries(text: str) -> list[str]:
    return [entry.strip() for entry in _ENTRY.findall(text) if entry.strip()]


def validate_recipient(to: str) -> None:
    if "{{" in to or "{%" in to:
        validate_message(to)
        is_one = entries(to) == to.splitlines()
    else:
        is_one = to in (CUSTOMER, OWNER) or address_parts(to) is not None
    if not is_one:
        message = _("“%(text)s” is not “customer”, “owner”, one e-mail address or a placeholder.")
        raise ValidationError(message, "invalid_email", {"text": one_line(to, 100)})


def validate_copies(text: str) -> None:
    if len(listed := entries(text)) > MAX_COPIES:
        message = _("Name %(limit)d recipients at most.")
        raise ValidationError(message, "too_many_recipients", {"limit": MAX_COPIES})
    for entry in listed:
        validate_recipient(entry)


def all_entries(params: Mapping[str, Any]) -> Iterator[str]:
    yield params.get("to", CUSTOMER)
    for kind in COPIES:
        yield from entries(params.get(kind, ""))


def names_addresses(params: Mapping[str, Any]) -> bool:
    """Then a recipient may be anyone, and the facts need all suppressions."""
    return any(entry not in (CUSTOMER, OWNER) for entry in all_entries(params))


def is_about_customer(entry: str) -> bool:
    return entry == CUSTOMER or bool(re.search(r"\{\{[^}]*\bcustomer\b", entry))


def recipient(entry: str, situation: Situation) -> Recipient | Refusal:
    """Its address is empty if the entry comes out as nothing."""
    contact, suppressions = situation.contact, situation.facts.suppressions
    if entry == OWNER:
        # Colleagues try the unsubscribe link with their own address.
        user = situation.facts.team.first_of(situation.deal_owner_id)
        refusal = barred(suppressions, user.email, despite_opt_out=True)
        return Recipient(user.email, user.name, barred=refusal)
    if entry == CUSTOMER:
        address = contact.email if contact else ""
    else:
        address = render(entry, _present_values(situation), situation.company)
    if not address:
        return Recipient("")
    if entry != CUSTOMER and address_parts(address) is None:
        message = _("The recipient %(entry)s comes out as “%(text)s”, which is not one address.")
        return invalid(message % {"entry": one_line(entry, 100), "text": one_line(address, 100)})
    if contact and spelling(contact.email) == spelling(address):
        return Recipient(
            contact.email, contact.name, contact, barred(suppressions, address, contact)
        )
    return Recipient(address, barred=barred(suppressions, address))


def copies(situation: Situation, to: str) -> dict[str, list[str]] | Refusal:
    """The addresses in `cc` and `bcc`, those `left_out` for an opt-out, and the `undeliverable`."""
    found: dict[str, list[str]] = {}
    seen = {"", spelling(to)}
    for kind in COPIES:
        for entry in entries(situation.rule.params.get(kind, "")):
            if isinstance(copy := recipient(entry, situation), Refusal):
                return copy
            if copy.barred and copy.barred.code == KEY_MISSING:
                return copy.barred
            if spelling(copy.address) not in seen:
                seen.add(spelling(copy.address))
                found.setdefault(_why_not(copy, situation) or kind, []).append(copy.address)
    return found


def _why_not(copy: Recipient, situation: Situation) -> str:
    if copy.barred is None:
        return ""
    is_dead = barred(situation.facts.suppressions, copy.address, despite_opt_out=True)
    return "undeliverable" if is_dead else "left_out"


def is_an_answer(to: Recipient, event: Event) -> bool:
    """To the mail that the event is about. Telling a colleague of it is none."""
    sender = event.data.get("message", {}).get("sender", "")
    return bool(sender) and (to.contact is not None or spelling(to.address) == spelling(sender))


def invalid(message: str) -> Refusal:
    return Refusal("invalid_recipient", message, ErrorClass.VALIDATION)


def _present_values(situation: Situation) -> dict[str, Any]:
    """Unlike a text, an address is never the one that the event froze: it may be outdated."""
    values = situation.text_values()
    present = customer_data(situation.contact)
    if deal := situation.deal:
        present |= deal_data(deal, None, None)
    if owner := situation.facts.team.user(situation.deal_owner_id):  # or that of a digest
        present["owner"] = {"name": str(owner), "email": owner.email}
    return values | {
        group: present.get(group, {}) | situation.activity(group)
        for group in ("customer", "deal", "owner")
    }
