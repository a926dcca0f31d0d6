"""A simulation's open runs. It does in memory what `rules.workflows.advancing` does in rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from firmspace.events.models import Event
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Wait
from rules.engine.decision.checks.steps import is_replaceable, replaced
from rules.engine.decision.timing import due_time
from rules.engine.enqueue.signals import new_signal
from rules.models import Job, Rule, Run
from rules.models.rule import WAIT
from rules.simulation.predictions import Fate
from rules.simulation.workflows.apart import once_released
from rules.simulation.workflows.outcomes import hide_made_up_address, outcome_of, with_its_find
from rules.simulation.workflows.signals import Signals
from rules.simulation.world import MADE_UP, Phase, RuleStep, Simulated, World
from rules.triggers.steps import awaited, run_id_of
from rules.workflows import path
from rules.workflows.step_events import step_event
from rules.workflows.tree import ON_FAILURE


class OpenRun(NamedTuple):
    run: Run
    step: RuleStep  # its one open job
    facts: Facts | None = None  # of its own, once it has been held up


class OpenRuns:
    def __init__(self, world: World, rules: Iterable[Rule], numbers: Iterator[int]) -> None:
        self.open: dict[int | None, OpenRun] = {}
        self._world, self._numbers = world, numbers
        self._steps: dict[int, dict[int, Rule]] = defaultdict(dict)  # by workflow, with itself
        for rule in rules:
            if rule.is_workflow or not rule.archived_at:
                self._steps[rule.workflow_id or rule.pk][rule.pk] = rule
        self._signals = Signals(s for stored in world.facts.signals.values() for s in stored)
        self._by_occasion: dict[tuple[int, str, int | None], set[int]] = defaultdict(set)

    def __bool__(self) -> bool:
        """Whether there is a workflow to follow."""
        return bool(self._steps)

    def events(self) -> Iterator[Event]:
        return (event for each in self.open.values() for event in (each.run.event, each.step.event))

    def adopt(self, step: RuleStep) -> RuleStep:
        """If it is the stored job of a run, that run is followed from here on."""
        run = self._world.facts.get(Run, step.job.run_id) if step.job else None
        if run is None or not run.is_at(step.rule.pk):
            return step
        run.workflow = self._steps[run.workflow_id][run.workflow_id]
        if step.rule.archived_at:  # by a draft, whose saving passes it over at once
            step = step._replace(at=self._world.now)
        return self._open(OpenRun(run, step), self._world.now)

    def is_current(self, step: RuleStep) -> bool:
        """It is not, once its wait has been woken or its run has stopped."""
        if not step.rule.step_key:
            return True
        found = self.open.get(run_id_of(step.event))
        return found is not None and found.step.number == step.number

    def facts_for(self, step: RuleStep, facts: Facts, at: datetime) -> Facts:
        """The world's facts for the step, with what its run needs beside them."""
        if found := self.open.get(run_id_of(step.event)):
            self._world.at(at, found.run.event)
            facts = found.facts or facts
            facts.signals[step.rule.pk] = self._signals.of(found.run, step.event)
        return facts

    def wake(self, heard: Situation) -> list[RuleStep]:
        """An event fits a step that waits. Returns the jobs that it makes due."""
        now = max(heard.now, self._world.now)
        signal = new_signal(heard.rule, self._world.take_up(heard.event))
        about = (self.open[pk] for pk in sorted(self._signals.add(signal, now)))
        waiting = (each for each in about if each.step.rule.pk == heard.rule.pk)
        return [step for each in waiting if (step := self._bring_forward(each, now))]

    def follow(self, results: Sequence[Simulated]) -> list[RuleStep]:
        """Begins and moves on the runs of jobs that ended together. Returns their next jobs."""
        return [step for result in results if (step := self._move(result))]

    def replace_older(self, results: Sequence[Simulated]) -> list[Simulated]:
        """Stops the runs whose happening these have repeated. Returns the ends of their jobs."""
        ends = []
        for result in results:
            workflow, event, at = result.situation.rule, result.event, result.at
            if result.run and workflow.is_workflow and is_replaceable(workflow, event):
                for pk in sorted(self._by_occasion.get(path.happening(result.run), ())):
                    if (run := self.open[pk].run).event_id < event.pk:
                        step, why = self._close(run).step, replaced()
                        path.stop(run, why, at)
                        self._forget(run)
                        seen = Situation(step.rule, step.event, self._world.facts, at)
                        ends.append(Simulated(seen, at, Fate.SKIP, why, step, run=run))
        return ends

    def still_open(self) -> Iterator[Simulated]:
        for each in self.open.values():
            at, step = each.step.at, each.step
            seen = Situation(step.rule, step.event, self._world.facts, at)
            yield Simulated(seen, at, Fate.WAIT, Wait(at), run=each.run)

    def _move(self, result: Simulated) -> RuleStep | None:
        rule, event, now = result.situation.rule, self._world.take_up(result.event), result.at
        steps = self._steps.get(rule.workflow_id or rule.pk)
        if steps is None or isinstance(result.verdict, Wait):
            return None
        job = Job(rule=rule, event=event, deal_id=event.deal_id)
        outcome, own = outcome_of(job, result.verdict, now), None
        if rule.step_key:
            run, _step, own = self._close(self.open[run_id_of(event)].run)
        elif path.starts_a_run(outcome):
            run = path.begin(steps[rule.pk], event, steps)
            run.pk = next(self._numbers)
            self._world.facts.add(run)
        else:
            return None
        result.run, result.branch = run, outcome.output.get("branch", "")
        if (step := path.follow(run, job, outcome, steps, now)) is None:
            self._forget(run)
            return None
        if result.fate == Fate.FAIL:
            result.branch = ON_FAILURE
        if result.waits_for:
            own = once_released(result, own)
        shared = self._world.at(now, event)
        seen = replace(result.situation, facts=own or shared)
        outcome = with_its_find(outcome, result.verdict, seen, self._world, next(self._numbers))
        event = step_event(run, job, outcome, seen.facts, now)
        event.pk = next(self._numbers)
        hide_made_up_address(event)
        result.next_steps = [*result.next_steps, Situation(step, event, seen.facts, now)]
        if (due := max(due_time(step, event.at, shared.company), now)) > now:
            event = self._world.set_aside(event)
        return self._open(OpenRun(run, RuleStep(due, Phase.DUE, event.pk, step, event), own), now)

    def _open(self, opened: OpenRun, now: datetime) -> RuleStep:
        run, step = opened.run, opened.step
        self.open[run.pk] = opened
        self._by_occasion[path.happening(run)].add(run.pk)
        self._signals.keep_for(run.pk, step.event)
        if step.rule.action == WAIT:
            facts = opened.facts or self._world.facts
            if supposed := self._world.suppose(step, facts, max(now, run.listens_since)):
                self._signals.add(new_signal(step.rule, supposed), now)
            return self._bring_forward(opened, now) or step
        return step

    def _close(self, run: Run) -> OpenRun:
        closed, occasion = self.open.pop(run.pk), path.happening(run)
        self._signals.release(run.pk, closed.step.event)
        self._by_occasion[occasion].remove(run.pk)
        if not self._by_occasion[occasion]:
            del self._by_occasion[occasion]
        return closed

    def _forget(self, run: Run) -> None:
        records = self._world.facts.records
        del records["run"][run.pk]
        if (run.deal_id or 0) >= MADE_UP:
            records["deal"].pop(run.deal_id or 0, None)

    def _bring_forward(self, waiting: OpenRun, now: datetime) -> RuleStep | None:
        """The wait's job, if its event makes that due earlier."""
        step = waiting.step
        heard = awaited(waiting.run, step.event, self._signals.of(waiting.run, step.event))
        if heard is None or step.at <= max(heard.at, now):
            return None
        step = step._replace(at=max(heard.at, now))
        self.open[waiting.run.pk] = waiting._replace(step=step)
        return step
