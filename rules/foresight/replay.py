"""Plays the stored past to a rule, and to those that lead to it, in the order of time."""

from bisect import bisect_right, insort
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from firmspace.events.models import Change, Event
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Verdict, Wait
from rules.engine.dates import model_of, schedule_of
from rules.engine.decide import decide, foresee, misfit
from rules.engine.timing import due_time
from rules.foresight import occurrences
from rules.foresight.past import Past
from rules.foresight.predictions import Fate, changes_records, fate_of
from rules.foresight.stored import notional, shrunk, stored_events
from rules.foresight.supposing import ending_of
from rules.language.delays import Delay
from rules.language.timing import TOUCHED
from rules.language.triggers import REVERSIBLE
from rules.models import Job, Rule

BATCH = 4000  # steps whose records are read together


class Step(NamedTuple):
    """An event happens, or its job is due. The first three fields order the steps."""

    at: datetime
    is_due: bool
    number: int
    link: int  # which rule of the chain
    event: Event
    rings_for: date | None = None  # a timer's date; its event is still to be made


@dataclass(slots=True)
class Result:
    at: datetime
    event: Event
    fate: Fate
    verdict: Verdict


class Replay:
    """The results of the chain's last rule. Only waiting jobs and one batch are in memory."""

    def __init__(self, chain: Sequence[Rule], start: datetime, end: datetime) -> None:
        self.chain, self.start, self.end = chain, start, end
        self.company, self.schedule = chain[0].company, schedule_of(chain[0])
        self.past = Past(self.company, chain, start, _jobs_that_edited(chain, start))
        self._delay = Delay.parse(chain[0].delay)
        self._numbers = count(1)
        self._soon: deque[Step] = deque()  # the batch, in order; its records are loaded
        self._later: list[Step] = []  # a heap
        self._horizon = start

    def __iter__(self) -> Iterator[Result]:
        source = self._happenings()
        coming, soon, later = next(source, None), self._soon, self._later
        while coming or later:
            while len(soon) < BATCH and (coming or later):
                if coming and (not later or coming < later[0]):
                    soon.append(coming)
                    coming = next(source, None)
                else:
                    soon.append(heappop(later))
            self._horizon = soon[-1].at
            self._load(list(soon))
            while soon:
                step = soon.popleft()
                result = self._decide(step) if step.is_due else self._match(step)
                if result and step.link == len(self.chain) - 1:
                    yield result

    def _load(self, batch: list[Step]) -> None:
        """An event that fits without facts needs its records only in the batch of its job."""
        first = self.chain[0]
        if not (first.conditions or self.schedule):
            # With a margin: when the clocks change, due times are not quite in order.
            end = self._horizon + timedelta(hours=2)
            late = bisect_right(
                batch, end, key=lambda s: self._delay.after(s.at, self.company.zone)
            )
            batch = batch[:late] + [step for step in batch[late:] if step.is_due or step.link]
        if batch:
            self.past.load([step.event for step in batch], batch[0].at)

    def _happenings(self) -> Iterator[Step]:
        if (schedule := self.schedule) is None:
            for event in stored_events(self.chain[0], self.start, self.end):
                yield Step(event.at, False, next(self._numbers), 0, event)
            return
        history = occurrences.history_of(schedule.field, self.company.pk)
        if schedule.field == TOUCHED:
            self.past.touches = history
        firings = sorted(
            (at, pk, value)
            for pk, readings in history.items()
            for value, at in schedule.firings(readings, self.start, self.end, self.company.zone)
        )
        kind = model_of(schedule.field)._meta.model_name
        for at, pk, value in firings:
            number = next(self._numbers)
            yield Step(at, False, number, 0, notional(at, kind, pk, -number), value)

    def _match(self, step: Step) -> Result | None:
        rule, event, facts = self.chain[step.link], step.event, self.past.facts
        if self.schedule and step.rings_for:
            rung = occurrences.ring(rule, self.schedule.field, step.rings_for, event, self.past)
            if rung is None:
                return None
            event = rung
        if rule.conditions:
            self.past.at(step.at, event)
        if objection := misfit(Situation(rule, event, facts, step.at)):
            return Result(step.at, event, Fate.NO_JOB, objection)
        if event.type in REVERSIBLE:
            facts.newest_events[rule.pk, event.subject_id or 0, event.type] = event.pk
        due = due_time(rule, step.at, self.company)
        if due > self.end:
            return Result(due, event, Fate.WAIT, Wait(due))
        self._plan(due, True, step.link, event)
        return None

    def _decide(self, step: Step) -> Result:
        rule, event = self.chain[step.link], step.event
        situation = Situation(rule, event, self.past.at(step.at, event), step.at)
        verdict = decide(situation)
        if isinstance(verdict, Proposal):
            foresee(situation, verdict)
            if changes_records(rule):
                self.past.keep_deal(event.deal_id)
        if (link := step.link + 1) < len(self.chain):
            ending = ending_of(situation, verdict, -next(self._numbers))
            if ending and ending.type == self.chain[link].trigger:
                self._plan(step.at, False, link, ending)
        return Result(step.at, event, fate_of(verdict), verdict)

    def _plan(self, at: datetime, is_due: bool, link: int, event: Event) -> None:
        if at < self._horizon:
            insort(self._soon, Step(at, is_due, next(self._numbers), link, event))
        else:
            heappush(self._later, Step(at, is_due, next(self._numbers), link, shrunk(event)))


def _jobs_that_edited(chain: Sequence[Rule], start: datetime) -> set[int]:
    """What these rules really did to records is undone. What they would do takes its place."""
    company = chain[0].company
    jobs = Job.across_companies.filter(rule__in=[rule.pk for rule in chain if rule.pk])
    edits = Change.objects.of(company).filter(kind=Change.Kind.UPDATED, at__gt=start)
    return set(jobs.filter(pk__in=edits.values("job_id")).values_list("pk", flat=True))
