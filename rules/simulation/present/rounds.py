"""The coming rounds of timetables: for the forecast, and for trying one on a record."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from firmspace.companies.models import Company, Operation
from firmspace.companies.team import Team
from firmspace.events.models import Event
from rules.actions.situation import Facts, Situation
from rules.engine.decision.facts.digests import gather, owner_of
from rules.engine.decision.facts.loading import Pair
from rules.engine.enqueue.rounds import rounds_ahead
from rules.models import Job, Mode, Rule
from rules.models.timer import ROUND
from rules.simulation.predictions import changes_records
from rules.simulation.supposing import situation_of
from rules.triggers.timetable.events import digest_event, listing_event, plain_event, record_event
from rules.triggers.timetable.scopes import has_too_many, scope_of
from rules.triggers.timetable.trigger import is_about_a_list, is_digest, timetable_of

AHEAD = timedelta(days=31, hours=1)  # a timetable has no end; this has a round of every one


class Lists:
    """Keeps the digests in a simulation's facts true to the simulated time."""

    def __init__(self, candidates: Callable[[Rule, datetime], Iterable[Situation]]) -> None:
        self._candidates, self._read_at = candidates, dict[int, datetime]()

    def show(self, rule: Rule, event: Event, facts: Facts, moment: datetime) -> None:
        is_its_own = is_about_a_list(event) and event.data[ROUND]["rule_id"] == rule.pk
        if is_its_own and is_digest(rule) and self._read_at.get(rule.pk) != moment:
            self._read_at[rule.pk] = moment
            facts.digests[rule.pk] = gather(self._candidates(rule, moment))

    def is_wanted(self, rule: Rule, event: Event, facts: Facts) -> bool:
        """Only someone with a record in the scope gets a digest's job."""
        if "owner_id" not in (mark := event.remark(ROUND) or {}):
            return True
        self.show(rule, event, facts, event.at)
        return mark["owner_id"] in facts.digests[rule.pk]


class Rounds:
    """Of each rule, it looks at no more records and events than the `bound`."""

    def __init__(
        self, company: Company, rules: Mapping[int, Rule], now: datetime, bound: int
    ) -> None:
        self._company, self._rules, self._now, self._bound = company, rules, now, bound
        self._records: dict[tuple[int, int | None], list[Any]] = {}
        self.is_partial = False

    def events(
        self, rule_ids: Collection[int], until: datetime, deal_id: int | None = None
    ) -> Iterator[Pair]:
        """Those that these rules' rounds may have until then; or only those about one deal."""
        if self._company.operation == Operation.STOPPED:
            return
        until = min(until, self._now + AHEAD)
        for rule in (self._rules[pk] for pk in sorted(rule_ids)):
            if timetable_of(rule) and rule.mode not in (Mode.OFF, Mode.PAUSED):
                yield from ((rule, event) for event in self._events(rule, until, deal_id))

    def listed(self, rule: Rule) -> list[Event]:
        """About the records that its digests may list."""
        records = self._records_of(rule) if is_digest(rule) else []
        return [listing_event(rule, record, self._now) for record in records]

    def _events(self, rule: Rule, until: datetime, deal_id: int | None) -> list[Event]:
        over, events = rule.trigger_params.get("over"), list[Event]()
        if deal_id and not (over and scope_of(rule).deal and not is_digest(rule)):
            return []
        people = Team.of(self._company).members.values() if is_digest(rule) else ()
        is_refused = over and has_too_many(rule)
        for at, reached in takewhile(lambda r: r[0] <= until, rounds_ahead(rule, self._now)):
            if not over or is_refused:
                more = [plain_event(rule, at, too_many=bool(is_refused))]
            elif is_digest(rule):
                more = [digest_event(rule, member.user, at) for member in people]
            else:
                records = self._records_of(rule, deal_id)
                more = [record_event(rule, r, at) for r in records if not reached or r.pk < reached]
            if events and len(events) + len(more) > self._bound:
                self.is_partial = True
                break
            events += more
        return events

    def _records_of(self, rule: Rule, deal_id: int | None = None) -> list[Any]:
        if (key := (rule.pk, deal_id)) not in self._records:
            scope, rows = scope_of(rule), self._within_reach(rule)
            rows = rows.filter(**{scope.deal: deal_id}) if deal_id else rows
            records = list(rows.select_related(*scope.described_with)[: self._bound + 1])
            self.is_partial |= len(records) > self._bound
            self._records[key] = records[: self._bound]
        return self._records[key]

    def _within_reach(self, rule: Rule) -> QuerySet[Any]:
        """With those that other jobs may move into the scope before the round."""
        scope = scope_of(rule)
        movers = [r for r in self._rules.values() if r.mode != Mode.OFF and changes_records(r)]
        if not (movers and scope.deal):
            return scope.rows(rule)
        wanted = Q(Exists(Job.across_companies.filter(deal_id=OuterRef(scope.deal), ended_at=None)))
        wanted &= scope.in_any_stage
        for stage_id in {None, *(each.stage_id for each in self._rules.values())}:
            wanted |= scope.wanted(Rule(stage_id=stage_id))
        rows: QuerySet[Any] = scope.model.objects.of(self._company)
        return rows.filter(wanted).order_by("-pk")


def next_round(rule: Rule, now: datetime) -> datetime:
    return next(rounds_ahead(rule, now))[0]


def candidate(rule: Rule, record: Any, at: datetime) -> Situation:
    """For asking whether a round would take the record as it is now."""
    return situation_of(rule, listing_event(rule, record, at))


def event_for(rule: Rule, record: Any, at: datetime) -> Event:
    """That of a round which concerns the record: its own, or the digest of its owner."""
    if not rule.trigger_params.get("over"):
        return plain_event(rule, at)
    if is_digest(rule):
        return digest_event(rule, owner_of(candidate(rule, record, at)), at)
    return record_event(rule, record, at)
