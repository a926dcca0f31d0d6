"""That no mail has come is known only of a mailbox that has been read since."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from firmspace.mail.models import Cursor, Message
from rules.actions.situation import Situation
from rules.actions.verdicts import Cancel, Proposal, Shadow, Verdict, Wait
from rules.engine.decision.checks.steps import awaits_a_reply
from rules.engine.decision.verdict import decide
from rules.language.conditions import fields_in
from rules.language.fields import NOT_REPLIED
from rules.language.placeholders import DAYS_UNTOUCHED
from rules.models import Job, Rule
from rules.models.rule import WAIT
from rules.triggers.dates.deal_idle import DEAL_IDLE
from rules.triggers.steps import run_of

FRESH_FOR = timedelta(minutes=15)  # a job that is late needs a later reading
LOOK_AGAIN = timedelta(hours=1)  # meanwhile the job may have ceased to apply


@dataclass(frozen=True, slots=True, kw_only=True)
class Unread(Wait):
    """The verdict stands only if these mailboxes hold no mail from before `read_past`."""

    until: datetime = field()  # unlike a plain wait's, without a default
    mailbox_ids: Sequence[int]
    read_past: datetime


class Readings:
    """How far the mailboxes have been read. Take them before the facts, which are then no older."""

    def __init__(self, company_ids: Collection[int]) -> None:
        self._cursors: dict[int, list[Cursor]] = defaultdict(list)
        self._correspondents: dict[int, set[int | None]] = {}
        if not company_ids:  # building a query takes as long as running it
            return
        rows = Cursor.in_use().filter(company__in=company_ids).select_related("mailbox")
        for cursor in rows.order_by("pk"):
            self._cursors[cursor.company_id].append(cursor)

    @classmethod
    def for_jobs(cls, jobs: Iterable[Job]) -> "Readings":
        """Most rules cost no query. Of a step, only its workflow can tell."""
        rules = {job.rule for job in jobs}
        return cls({r.company_id for r in rules if r.step_key or _asks_about_mail(r)})

    def objection(self, job: Job, situation: Situation, verdict: Verdict) -> Unread | None:
        past = max(job.run_at, situation.now - FRESH_FOR)
        cursors = self._cursors[job.company_id]
        behind = [c for c in cursors if c.read_until is None or c.read_until < past]
        if not (behind and rests_on_silence(situation, verdict)):
            return None
        ids = [cursor.mailbox_id for cursor in behind if self._could_get_reply(cursor, situation)]
        until = situation.now + LOOK_AGAIN
        return Unread(until=until, mailbox_ids=ids, read_past=past) if ids else None

    def unreadable(self, situation: Situation) -> list[Cursor]:
        """For predictions: those that would hold such a job up, unless someone mends them."""
        cursors = self._cursors[situation.company.pk]
        return [c for c in cursors if c.obstacle and self._could_get_reply(c, situation)]

    def _could_get_reply(self, cursor: Cursor, situation: Situation) -> bool:
        """A member's mailbox could if the deal is theirs, or if it has mail with the customer."""
        mailbox, deal = cursor.mailbox, situation.deal
        if mailbox.user_id in (None, situation.deal_owner_id):
            return True
        if not (contact_id := situation.event.contact_id or (deal and deal.contact_id)):
            return False
        if contact_id not in self._correspondents:
            mails = Message.objects.of(situation.company).filter(contact=contact_id)
            self._correspondents[contact_id] = set(mails.values_list("mailbox", flat=True))
        return mailbox.pk in self._correspondents[contact_id]


def _asks_about_mail(rule: Rule) -> bool:
    return _counts_idle_time(rule) or NOT_REPLIED in fields_in(rule.conditions)


def _counts_idle_time(rule: Rule) -> bool:
    """A customer's mail is work on their deal."""
    return rule.trigger == DEAL_IDLE.name or DAYS_UNTOUCHED in fields_in(rule.conditions)


def rests_on_silence(situation: Situation, verdict: Verdict) -> bool:
    """Whether a mail that nobody has seen yet could change it."""
    if isinstance(verdict, Wait | Cancel):
        return False
    rule, contact = situation.rule, situation.contact
    instead = verdict.instead if isinstance(verdict, Shadow) else verdict
    if isinstance(instead, Proposal):
        if awaits_a_reply(rule):
            return "event" not in instead.values
        if rule.action != WAIT and _counts_idle_time(rule):
            return True
    exits = run_of(situation).workflow.exit_when if rule.step_key else []
    if contact is None or NOT_REPLIED not in fields_in([*rule.conditions, *exits]):
        return False
    replied = copy(contact)
    replied.last_replied_at = situation.now + timedelta.resolution
    records = copy(situation.facts.records)
    records["contact"] = records["contact"] | {contact.pk: replied}
    supposed = replace(situation, facts=replace(situation.facts, records=records))
    return _gist(decide(supposed)) != _gist(verdict)


def _gist(verdict: Verdict) -> tuple[type, object]:
    if isinstance(verdict, Shadow):
        return _gist(verdict.instead)
    return type(verdict), verdict.values.get("branch") if isinstance(verdict, Proposal) else None
