"""Whose mailbox a rule's e-mail goes out from."""

from typing import NamedTuple

from firmspace.mail.models import Mailbox
from rules.actions.outside.mail.recipients import OWNER
from rules.actions.situation import Facts, Situation
from rules.models import Rule


class Sender(NamedTuple):
    mailbox: Mailbox
    name: str
    reply_to: str = ""  # in place of the mailbox's own


def is_from_owner(rule: Rule) -> bool:
    return bool(rule.params.get("from") == OWNER)


def common_mailbox(rule: Rule, facts: Facts) -> Mailbox | None:
    """Never a member's own."""
    chosen = rule.params.get("mailbox_id")
    common = (mailbox for mailbox in facts.all(Mailbox) if mailbox.user_id is None)
    return next((mailbox for mailbox in common if chosen in (None, mailbox.pk)), None)


def own_mailboxes(rule: Rule, facts: Facts) -> dict[int, Mailbox]:
    """By person. Nothing is sent in the name of someone who has left the team."""
    mailboxes = facts.all(Mailbox) if is_from_owner(rule) else ()
    return {m.user_id: m for m in mailboxes if m.user_id and m.user_id in facts.team.members}


def sender_of(situation: Situation) -> Sender | None:
    rule, facts, deal = situation.rule, situation.facts, situation.deal
    owner = facts.team.user(deal.owner_id) if deal and is_from_owner(rule) else None
    if owner and (own := own_mailboxes(rule, facts).get(owner.pk)):
        return Sender(own, own.sender_name or owner.name or situation.company.name)
    if (mailbox := common_mailbox(rule, facts)) is None:
        return None
    name = mailbox.sender_name or situation.company.name
    return Sender(mailbox, name, owner.email if owner else "")
