"""The rounds that a timetable would have had, over the records as they were."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import count, takewhile

from firmspace.companies.models import Company
from firmspace.core.batches import batches
from firmspace.events.models import Change, Event
from rules.actions.situation import Facts, Situation
from rules.engine.decision.facts.digests import CHUNK
from rules.models import Rule
from rules.models.timer import ROUND
from rules.simulation.past.events import notional
from rules.simulation.past.facts import Past
from rules.simulation.present.rounds import Lists
from rules.simulation.world import Phase, RuleStep
from rules.triggers.dates.timer import ALWAYS
from rules.triggers.timetable.events import digest_event, listing_event, mark, plain_event
from rules.triggers.timetable.scopes import scope_of
from rules.triggers.timetable.times import RuleTimetable
from rules.triggers.timetable.trigger import is_digest

MOST_VISITS = 50_000  # rounds times records


class PastRounds(Past):
    def __init__(
        self, company: Company, chain: Sequence[Rule], start: datetime, undone_jobs: Collection[int]
    ) -> None:
        super().__init__(company, chain, start, undone_jobs)
        self._rule, self._lists = chain[0], Lists(self._candidates)
        self._born = _births(self._rule, start)
        self._kind = scope_of(self._rule).model._meta.model_name if self._born else ""
        # A digest's records come and go in chunks of their own, which must not upset the batches.
        self._listed = Past(company, chain[:1], start)

    def steps(self, end: datetime) -> Iterator[RuleStep]:
        numbers = count()
        for at in _times(self._rule, self.now, end):
            for event in self._events(at):
                yield RuleStep(at, Phase.TIMER, next(numbers), self._rule, event)

    def timer_event(self, step: RuleStep) -> Event | None:
        if step.event.subject_id is None:
            return step.event if self._lists.is_wanted(step.rule, step.event, self.facts) else None
        return super().timer_event(step)

    def at(self, moment: datetime, event: Event) -> Facts:
        self._lists.show(self._rule, event, self.facts, moment)
        return super().at(moment, event)

    def _events(self, at: datetime) -> Iterator[Event]:
        rule = self._rule
        if is_digest(rule):
            yield from (digest_event(rule, m.user, at) for m in self.facts.team.members.values())
        elif rule.trigger_params.get("over"):
            remarks = mark(rule, at)
            for stub in self._stubs(at):
                stub.data[ROUND] = remarks
                yield stub
        else:
            yield plain_event(rule, at)

    def _stubs(self, at: datetime) -> list[Event]:
        return [notional(at, self._kind, pk, 0) for pk, born in self._born.items() if born < at]

    def _candidates(self, rule: Rule, at: datetime) -> Iterator[Situation]:
        past, stubs = self._listed, self._stubs(at)
        for chunk in batches(stubs, CHUNK):
            past.load(chunk, at)
            for stub in chunk:
                if record := past.record(self._kind, stub.subject_id, at):
                    event = listing_event(rule, record, at)
                    yield Situation(rule, event, past.at(at, event), at)


def affordable_start(rule: Rule, start: datetime, end: datetime) -> datetime:
    """Later than `start`, if there are too many records to replay all the rounds."""
    most = max(MOST_VISITS // max(len(_births(rule, start)), 1), 1)
    return max(_times(rule, start, end)[:-most], default=start)


def _times(rule: Rule, start: datetime, end: datetime) -> list[datetime]:
    times = RuleTimetable.of(rule.trigger_params).after(start, rule.company.zone)
    return list(takewhile(lambda at: at <= end, times))


def _births(rule: Rule, start: datetime) -> dict[int, datetime]:
    """Of all records that may have been in the scope since then, in the order of a round."""
    if not rule.trigger_params.get("over"):
        return {}
    scope = scope_of(rule)
    rows = scope.rows(rule) | scope.rows(Rule(company_id=rule.company_id))
    born = dict.fromkeys(rows.values_list("pk", flat=True), ALWAYS)
    changes = Change.objects.of(rule.company_id).filter(
        record_type=scope.model._meta.model_name, at__gt=start
    )
    for pk, kind, at in changes.values_list("record_id", "kind", "at").iterator():
        born[pk] = at if kind == Change.Kind.CREATED else born.get(pk, ALWAYS)
    return dict(sorted(born.items(), reverse=True))
