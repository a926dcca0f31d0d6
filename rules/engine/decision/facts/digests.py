"""A digest's list: read a chunk at a time, of which only the lines that it shows are kept."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from operator import itemgetter
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _, ngettext

from firmspace.companies.models import Company, User
from firmspace.companies.team import Team
from firmspace.core import formats
from firmspace.core.locks import in_turns
from firmspace.core.text import one_line
from firmspace.crm.models import Deal
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Refusal, Skip
from rules.engine.decision.checks import conditions
from rules.engine.decision.checks.rounds import REFUSAL, left_the_scope
from rules.engine.decision.facts.loading import load_facts
from rules.engine.decision.facts.reading_ahead import read_ahead
from rules.models import Job, Rule
from rules.triggers.timetable.events import listing_event
from rules.triggers.timetable.scopes import MOST_RECORDS, Particulars, scope_of
from rules.triggers.timetable.trigger import is_about_a_list, is_digest

CHUNK, MOST_LINES = 1000, 200
BULLET = "•"  # erasing knows a line by it, and by the link at its end


class Digest:
    """The records with the earliest dates come first, and then the oldest."""

    def __init__(self, company: Company) -> None:
        self.company, self.count, self.total = company, 0, Decimal()
        self.refusal: Refusal | None = None  # about a record whose conditions cannot be judged
        self._first: list[tuple[tuple[date, int], Any, Any, Particulars]] = []

    def add(self, situation: Situation) -> None:
        record: Any = situation.subject
        said = scope_of(situation.rule).particulars(record)
        self.count += 1
        if said.amount and said.currency in ("", self.company.currency):
            self.total += said.amount
        place = said.day or date.max, record.pk
        insort(self._first, (place, record, situation.contact, said), key=itemgetter(0))
        del self._first[MOST_LINES:]

    def values(self) -> dict[str, Any]:
        """The placeholders under `digest`."""
        with self.company.locale():
            lines = [self._line(*entry) for _place, *entry in self._first]
            if more := self.count - len(lines):
                lines.append(ngettext("and %(n)d more", "and %(n)d more", more) % {"n": more})
        values = {"count": self.count, "total": self.total, "lines": "\n".join(lines)}
        return values | {REFUSAL: self.refusal} if self.refusal else values

    def _line(self, record: Any, customer: Any, said: Particulars) -> str:
        names = [record] if customer in (None, record) else [record, customer]
        parts = [one_line(str(name).replace(BULLET, "·"), 120) for name in names]
        if said.amount is not None:
            parts.append(formats.money(said.amount, self.company, currency=said.currency))
        if said.day:
            parts.append(formats.day(said.day, self.company))
        return f"{BULLET} {' · '.join(parts)} {settings.PUBLIC_URL}{record.get_absolute_url()}"


def gather(candidates: Iterable[Situation]) -> dict[int, dict[str, Any]]:
    """By person. Whoever has a record in the scope is among them, even with an empty list."""
    digests: dict[int, Digest] = {}
    for situation in candidates:
        if situation.subject and not _out_of_reach(situation):
            if (owner_id := owner_of(situation).pk) not in digests:
                digests[owner_id] = Digest(situation.company)
            if isinstance(objection := conditions.all_hold(situation), Refusal):
                digests[owner_id].refusal = objection
            elif not objection:
                digests[owner_id].add(situation)
    return {owner_id: digest.values() for owner_id, digest in digests.items()}


def why_unlisted(situation: Situation) -> Skip | Refusal | None:
    return _out_of_reach(situation) or conditions.all_hold(situation)


def owner_of(situation: Situation) -> User:
    """What belongs to nobody in the team goes to the company's owner."""
    owner_id = scope_of(situation.rule).owner_id(situation.subject, situation.deal)
    return situation.facts.team.first_of(owner_id)


def owners(rule: Rule) -> list[User]:
    """Those who have a record in the rule's scope."""
    scope, team = scope_of(rule), Team.of(rule.company)
    rows = scope.rows(rule).order_by()
    if not scope.owner:
        return [team.owner] if rows.exists() else []
    ids = rows.values_list(scope.owner, flat=True).distinct()
    return sorted({team.first_of(pk) for pk in ids}, key=lambda user: user.pk)


def facts_of_jobs(
    jobs: Sequence[Job],
    now: datetime,
    deals: Iterable[Deal] | None = None,
    *,
    to_write: bool = False,
) -> dict[int, Facts]:
    """As `load_facts`, and with the list of each job that is a digest."""
    facts = load_facts([(job.rule, job.event) for job in jobs], deals, to_write=to_write)
    listing = [job for job in jobs if is_about_a_list(job.event) and is_digest(job.rule)]
    situations = [Situation(job.rule, job.event, facts[job.company_id], now) for job in listing]
    lists = read_ahead(set(map(_key, situations)), partial(_lists_of, situations))
    for each in situations:
        each.facts.digests.setdefault(each.rule.pk, {}).update(lists[_key(each)])
    return facts


def _key(situation: Situation) -> Hashable:
    return situation.rule.pk, situation.rule.version, situation.deal_owner_id


def _lists_of(situations: Sequence[Situation]) -> dict[Hashable, dict[int, dict[str, Any]]]:
    add_digests(situations)
    return {_key(each): each.facts.digests[each.rule.pk] for each in situations}


def add_digests(situations: Iterable[Situation], most: int = MOST_RECORDS) -> None:
    """Put into their facts what they list. Those of one rule share one reading."""
    by_rule = defaultdict(list)
    for situation in situations:
        by_rule[situation.rule.pk].append(situation)
    for first, *others in by_rule.values():
        rule, facts = first.rule, first.facts
        rows = _owned_by(rule, facts.team, {each.deal_owner_id for each in (first, *others)})
        facts.digests[rule.pk] = gather(in_turns(_candidates(rule, rows, first.now, most), CHUNK))


def _owned_by(rule: Rule, team: Team, user_ids: Collection[int | None]) -> QuerySet[Any]:
    scope = scope_of(rule)
    if not scope.owner:
        return scope.rows(rule)
    theirs = Q(**{f"{scope.owner}__in": user_ids})
    if team.owner.pk in user_ids:
        theirs |= ~Q(**{f"{scope.owner}__in": team.members})
    return scope.rows(rule).filter(theirs)


def _candidates(rule: Rule, rows: QuerySet[Any], now: datetime, most: int) -> Iterator[Situation]:
    rest = rows
    for start in range(0, most, CHUNK):
        records = list(rest[: min(CHUNK, most - start)])
        pairs = [(rule, listing_event(rule, record, now)) for record in records]
        facts = load_facts(pairs, records if rows.model is Deal else None) if pairs else {}
        yield from (Situation(rule, event, facts[rule.company_id], now) for _rule, event in pairs)
        if len(records) < CHUNK:
            return
        rest = rows.filter(pk__lt=records[-1].pk)


def _out_of_reach(situation: Situation) -> Skip | None:
    deal = situation.deal
    if situation.rule.stage_id not in (None, deal and deal.stage_id):
        return Skip("other_stage", _("The deal is not in the rule's stage."))
    return left_the_scope(situation)
