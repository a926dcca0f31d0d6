"""The earlier mail of the jobs' records, for the rules that write in its thread."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Q

from firmspace.events.models import Event
from firmspace.mail.models import Message
from rules.actions.outside.mail.thread import remember
from rules.actions.situation import Facts
from rules.models import Rule

_HEADERS = (
    *("company", "deal", "kind", "sender", "recipient", "subject"),
    *("message_id", "references", "automatic", "created_at"),
)


def needs_threads(rule: Rule) -> bool:
    return bool(rule.params.get("in_thread"))


def load_threads(facts: Mapping[int, Facts], pairs: Sequence[tuple[Rule, Event]]) -> None:
    threading = {
        rule.company_id: facts[rule.company_id] for rule, _ in pairs if needs_threads(rule)
    }
    ids = {
        kind: [pk for known in threading.values() for pk in known.records[kind]]
        for kind in ("deal", "contact", "message")
    }
    if threading:
        add_mail(threading, ids)


def add_mail(facts: Mapping[int, Facts], ids: Mapping[str, Any]) -> None:
    """Of these deals and contacts, and these messages themselves."""
    for known in facts.values():
        known.correspondence = known.correspondence or {}
    related = Q(deal__in=ids["deal"]) | Q(contact__in=ids["contact"]) | Q(pk__in=ids["message"])
    for mail in Message.across_companies.filter(related).only(*_HEADERS).order_by("pk"):
        remember(facts[mail.company_id], mail)
