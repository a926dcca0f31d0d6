"""The one way to simulate: timers, events and due jobs meet the engine's checks in order of time.

Each use brings its own steps, and its own `World` to take the facts from. Nothing is stored.
"""

from bisect import insort
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from heapq import heappop, heappush
from itertools import count

from firmspace.crm.models import Deal, Stage
from firmspace.events.models import Event
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Wait
from rules.engine.decision.approval import as_approved
from rules.engine.decision.checks.restarts import can_restart
from rules.engine.decision.checks.rounds import left_the_scope
from rules.engine.decision.timing import due_time
from rules.engine.decision.verdict import decide, fits, misfit, simulate_effect
from rules.models import Mode, Rule
from rules.models.rule import WAIT
from rules.simulation.announcing import announced, before_the_effect
from rules.simulation.predictions import Fate, fate_of
from rules.simulation.supposing import ending_of, switched_on
from rules.simulation.workflows.runs import OpenRuns
from rules.simulation.world import MADE_UP, Phase, RuleStep, Simulated, World
from rules.triggers import REVERSIBLE, TIMED, is_meant_for
from rules.triggers.base import REQUEST
from rules.triggers.dates.timer import ALWAYS, is_finished

BATCH = 4000  # steps whose records are read together


class Simulation:
    """Only the waiting jobs and one batch of steps are in memory."""

    def __init__(
        self,
        world: World,
        *,
        until: datetime = ALWAYS,
        followers: Mapping[int, Sequence[Rule]] | None = None,
        listeners: Mapping[int, Sequence[Rule]] | None = None,
        workflows: Iterable[Rule] = (),
        has_effects: bool = True,
    ) -> None:
        """The jobs that it makes are decided too, if they are due by `until`.

        `followers` are by the rule that they follow, and `listeners` by the one that they can hear.
        `workflows` are those whose runs it follows, along with their steps.
        """
        self.world, self.until, self.followers = world, until, followers or {}
        self.listeners, self.has_effects = listeners or {}, has_effects
        self._numbers = count(MADE_UP)
        self.runs = OpenRuns(world, workflows, self._numbers)
        self._soon: deque[RuleStep] = deque()  # the batch, in order
        self._later: list[RuleStep] = []  # a heap
        self._horizon = ALWAYS

    def run(self, steps: Iterable[RuleStep]) -> Iterator[Simulated]:
        """The steps come in order. Each sees the effects of those before it."""
        source, soon, later = iter(steps), self._soon, self._later
        coming = next(source, None)
        while coming or later:
            while len(soon) < BATCH and (coming or later):
                if coming and (not later or coming < later[0]):
                    soon.append(coming)
                    coming = next(source, None)
                else:
                    soon.append(heappop(later))
            # Steps before it join this batch. So do those of its last moment, unless more follow.
            self._horizon = soon[-1].at + (timedelta() if coming or later else timedelta.resolution)
            self.world.expect(list(soon), self.runs.events())
            while soon:
                step = soon.popleft()
                if step.phase == Phase.DUE:
                    yield from self._sweep(step)
                elif (situation := self._happen(step)) and (end := self._match(situation)):
                    yield end
        yield from self.runs.still_open()

    def _happen(self, step: RuleStep) -> Situation | None:
        event = self.world.timer_event(step) if step.phase == Phase.TIMER else step.event
        if event is None:
            return None
        situation = Situation(step.rule, event, self.world.at(event.at, event), event.at)
        if step.phase == Phase.TIMER:
            event.pk, record = next(self._numbers), situation.subject
            stage = situation.facts.get(Stage, event.stage_id) if isinstance(record, Deal) else None
            if step.rule.trigger in TIMED and is_finished(step.rule, record, stage):
                return None
            if left_the_scope(situation):
                return None
        return situation

    def _match(self, situation: Situation) -> Simulated | None:
        """Nothing, if the event makes a job that will be decided in its turn."""
        rule, event, facts = situation.rule, situation.event, situation.facts
        if rule.action == WAIT:  # it has its jobs already, in the runs that have come to it
            self._queue_steps(self.runs.wake(situation) if fits(situation) else ())
            return None
        if objection := misfit(situation):
            return Simulated(situation, event.at, Fate.NO_JOB, objection)
        is_repeat = event.type in REVERSIBLE or (can_restart(event) and not event.remark(REQUEST))
        if self.has_effects and is_repeat:
            facts.newest_events[rule.pk, event.subject_id or 0, event.type] = event.pk
            if rule.pk in self.followers:
                facts.open_since[rule.pk, event.subject_id or 0] = event.at
        due = due_time(rule, event.at, facts.company)
        if due > self.until:
            return Simulated(situation, due, Fate.WAIT, Wait(due))
        self._queue(RuleStep(due, Phase.DUE, next(self._numbers), rule, event))
        return None

    def _queue(self, step: RuleStep) -> None:
        if step.at < self._horizon:
            insort(self._soon, step)
        else:
            heappush(self._later, step._replace(event=self.world.set_aside(step.event)))

    def _queue_steps(self, steps: Iterable[RuleStep]) -> None:
        """Of runs. One whose step is due too late stays open, and may yet be woken."""
        for step in steps:
            if step.at <= self.until:
                self._queue(step)

    def _sweep(self, first: RuleStep) -> Iterator[Simulated]:
        """As in a batch, the jobs that are due together all act before any next step is made."""
        steps, soon, now = [first], self._soon, max(first.at, self.world.now)
        while soon and soon[0].phase == Phase.DUE and soon[0].at <= now:
            steps.append(soon.popleft())
        results = []
        for step in filter(self.runs.is_current, steps) if self.runs else steps:
            if (at := self.world.time_of(step)) > now:  # it is snoozed until working hours begin
                self._queue(step._replace(at=at))
            else:
                results.append(self._decide(step, at))
        if not self.runs:
            return self._ends(results)
        ends = list(self._ends(results))
        self._queue_steps(self.runs.follow(results))
        return iter(ends + self.runs.replace_older(results))

    def _ends(self, results: Sequence[Simulated]) -> Iterator[Simulated]:
        for result in results:
            if result.announced or result.situation.rule.pk in self.followers:
                yield from self._pass_on(result)
            else:
                yield result

    def _decide(self, step: RuleStep, at: datetime) -> Simulated:
        rule, facts = step.rule, self.world.at(at, step.event)
        if rule.step_key:
            facts = self.runs.facts_for(step, facts, at)
        if rule.mode == Mode.PAUSED:  # what matters is what happens once it goes on
            rule = switched_on(rule, facts.company)
        situation = Situation(rule, step.event, facts, at)
        verdict, waits_for = self.world.judge(step, decided := decide(situation), at)
        waits_for = waits_for or self.world.awaited_reading(step, situation, decided)
        events: Sequence[Event] = ()
        if isinstance(verdict, Proposal):
            verdict = as_approved(step.job, verdict) if step.job else verdict
            if self.has_effects and not waits_for:
                events = self._act(situation, verdict)
        return Simulated(situation, at, fate_of(verdict), verdict, step, waits_for, (), events)

    def _act(self, situation: Situation, proposal: Proposal) -> Sequence[Event]:
        """Returns the events that it announces."""
        listeners = self.listeners.get(situation.rule.pk, ())
        before = before_the_effect(situation) if listeners else ()
        simulate_effect(situation, proposal)
        self.world.keep_effect(situation.rule, situation.event)
        events = announced(situation, before, listeners) if listeners else ()
        for event in events:
            event.pk = next(self._numbers)
        return events

    def _pass_on(self, result: Simulated) -> Iterator[Simulated]:
        situation, event = result.situation, result.event
        rule, facts = situation.rule, self.world.at(result.at, event)
        ending = ending_of(situation, result.verdict, next(self._numbers))
        heard = [
            Situation(listener, each, facts, result.at)
            for each in result.announced
            for listener in self.listeners[rule.pk]
            if is_meant_for(listener, each)
        ]
        heard += [
            Situation(follower, ending, facts, result.at)
            for follower in self.followers.get(rule.pk, ())
            if ending and ending.type == follower.trigger
        ]
        result.next_steps = [each for each in heard if each.rule.action != WAIT and fits(each)]
        yield result
        if not result.waits_for:
            if facts.open_since.get(key := (rule.pk, event.subject_id or 0)) == event.at:
                del facts.open_since[key]
            yield from filter(None, map(self._match, heard))
