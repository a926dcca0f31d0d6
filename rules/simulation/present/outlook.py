"""Simulates the work ahead: waiting jobs and coming timers, with today's records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import Stage
from rules.actions import ALL_ACTIONS
from rules.actions.situation import Facts
from rules.actions.verdicts import Stop
from rules.engine.decision import approval
from rules.engine.decision.facts.loading import Pair, load_facts
from rules.engine.decision.timing import acting_time
from rules.engine.enqueue.jobs import new_job
from rules.models import Job, Mode, Rule, Run
from rules.models.rule import WAIT
from rules.simulation.announcing import ANNOUNCER, is_followed, records_heard_of
from rules.simulation.loop import Simulation
from rules.simulation.predictions import Fate, Prediction, about
from rules.simulation.present.facts import Present
from rules.simulation.present.rounds import Rounds
from rules.simulation.supposing import in_operation, recall_uses
from rules.simulation.workflows.assumptions import assumptions_of
from rules.simulation.workflows.drafts import is_of_a_workflow, rows_if_saved
from rules.simulation.world import Phase, RuleStep, Simulated
from rules.triggers import TIMED
from rules.triggers.dates.timer import ALWAYS
from rules.triggers.hearing import listeners_of
from rules.triggers.sequences import RULE_FAILED
from rules.triggers.timetable.trigger import is_digest


@dataclass(frozen=True, slots=True)
class Entry:
    job: Job  # unsaved, if a timer or the step before has yet to make it
    at: datetime
    about: str
    prediction: Prediction
    waits_for: str  # why it will not run at that time, if so
    next_steps: list[Job]  # those that its end will make
    unlisted: Sequence[Rule] = ()  # they can hear of what it creates or completes
    # The rest is of a workflow's jobs.
    run: Run | None = None  # as the whole simulation leaves it
    stops_run: bool = False
    branch: str = ""  # that the run takes from here
    assumes: str = ""  # what the steps after it take for granted about this one
    given: Sequence[str] = ()  # the same, of the steps before it

    @property
    def label(self) -> str:
        if self.stops_run:
            return _("Would stop the run")
        if self.prediction.verdict != Fate.ACT:
            return str(self.prediction.verdict.label)
        if self.waits_for:
            return _("Would wait")
        has_effect = ALL_ACTIONS[self.job.rule.action].has_effect
        return str(Fate.ACT.label) if has_effect else _("Would go on")

    @property
    def tone(self) -> str:
        is_held = self.waits_for and self.prediction.verdict == Fate.ACT
        return "info" if is_held else self.prediction.tone

    @property
    def depends_on(self) -> str:
        """Empty, unless the job will be made by the end of another."""
        rule = self.job.rule
        if self.job.run_id and not self.job.pk:
            return " ".join(self.given) or _("Follows the step before.")
        if self.job.pk or not (cause := rule.follows or self.job.event.data.get(ANNOUNCER)):
            return ""
        if rule.trigger == RULE_FAILED.name:
            return _("Only if “%(rule)s” fails first.") % {"rule": cause}
        return _("Only if “%(rule)s” acts first.") % {"rule": cause}


def place(job: Job) -> tuple[datetime, int]:
    """Orders jobs and names them: one that is only expected has its event's made-up number."""
    return job.run_at, job.pk or job.event.pk


def entries_of(
    results: Iterable[Simulated], company: Company, unlisted: Mapping[int, Sequence[Rule]]
) -> Iterator[Entry]:
    """One for each job. `unlisted` is by the rule whose writes those rules can hear."""
    assumed: dict[int | None, dict[str, None]] = defaultdict(dict)  # by run, in order
    for result in results:
        if not (step := result.due):
            continue
        job = step.job or new_job(step.rule, step.event, company)
        if job.run_id and not job.pk:
            job.run_at = step.at  # its event may have woken it
        given, assumes = tuple(assumed[job.run_id]), assumptions_of(result)
        if result.run:
            assumed[result.run.pk] |= dict.fromkeys(assumes)
        yield Entry(
            job,
            result.at,
            about(job.event),
            Prediction.of(job.rule, result.verdict),
            result.waits_for,
            [new_job(each.rule, each.event, company) for each in result.next_steps],
            unlisted.get(job.rule_id, ()) if result.fate == Fate.ACT else (),
            result.run,
            isinstance(result.verdict, Stop),
            result.branch,
            " ".join(assumes),
            given,
        )


def without_repeats(entries: Iterable[Entry]) -> Iterator[Entry]:
    """For a list: of a run's steps, only the first that rests on an assumption names it."""
    named: dict[int | None, set[str]] = defaultdict(set)
    for entry in entries:
        known = named[entry.job.run_id]
        yield replace(entry, given=[each for each in entry.given if each not in known])
        known.update(entry.given)


class Outlook:
    def __init__(
        self, company: Company, now: datetime, draft: Rule | None = None, bound: int = 1000
    ) -> None:
        """A `draft` takes the place of its saved rule."""
        self.company, self.now, self.draft = company, now, draft
        self.rules = Rule.objects.of(company).order_by("pk").in_bulk()
        self.rules |= rows_if_saved(draft) if draft else {}
        self.rounds = Rounds(company, self.rules, now, bound)
        self.followers: dict[int, list[Rule]] = {}  # by the rule that they follow
        self._steps: dict[int, list[Rule]] = {}  # by workflow
        for rule in self.rules.values():
            if rule.workflow_id and not rule.archived_at:
                self._steps.setdefault(rule.workflow_id, []).append(rule)
            rule.company, rule.follows = company, self.rules.get(rule.follows_id or 0)
            if rule.follows_id and rule.mode != Mode.OFF:
                self.followers.setdefault(rule.follows_id, []).append(rule)
        # By the rule that announces: who can hear it, and whether their jobs are simulated.
        self.listeners: dict[int, list[Rule]] = {}
        self._unlisted: dict[int, list[Rule]] = {}
        running = [rule for rule in self.rules.values() if rule.mode != Mode.OFF]
        for rule in running:
            if rule.announce and (heard := listeners_of(rule, running, self._stages)):
                (self.listeners if is_followed(rule) else self._unlisted)[rule.pk] = heard

    @property
    def leaders(self) -> set[int]:
        """The rules whose jobs make other jobs."""
        of_workflows = (rule.pk for rule in self.rules.values() if is_of_a_workflow(rule))
        return {*self.followers, *self.listeners, *of_workflows}

    @property
    def wakeable(self) -> set[int]:
        """The waits that a timer or another job can end before their timeout."""
        hearing = {rule.pk for listeners in self.listeners.values() for rule in listeners}
        waits = (rule for rule in self.rules.values() if rule.action == WAIT)
        return {w.pk for w in waits if w.pk in hearing or w.follows_id or w.trigger in TIMED}

    @cached_property
    def _stages(self) -> dict[int, Stage]:
        return Stage.objects.of(self.company).in_bulk()

    def entries(
        self, jobs: Sequence[Job], rings: Sequence[Pair] = (), until: datetime = ALWAYS
    ) -> Iterator[Entry]:
        """Of these jobs, and of those that they and the timers' events make until then.

        They come in order of time, and each sees the effects of those before it.
        """
        if not (jobs or rings):
            return
        involved = {self.rules[job.rule_id] for job in jobs} | {rule for rule, _event in rings}
        listed = {rule: self.rounds.listed(rule) for rule in filter(is_digest, involved)}
        more = [(rule, event) for rule, events in listed.items() for event in events]
        world = Present(self._facts(jobs, [*rings, *more]), self.company, self.now, listed)
        steps = [RuleStep(j.run_at, Phase.DUE, place(j)[1], j.rule, j.event, j) for j in jobs]
        for number, (rule, event) in enumerate(rings):
            # The next sweep rings all timers that are due before it runs any job.
            at = event.at if event.at > self.now else ALWAYS
            steps.append(RuleStep(at, Phase.TIMER, number, rule, event))
        loop = Simulation(
            world,
            until=until,
            followers=self.followers,
            listeners=self.listeners,
            workflows=filter(is_of_a_workflow, self.rules.values()),
        )
        results = loop.run(sorted(map(loop.runs.adopt, steps)))
        yield from entries_of(results, self.company, self._unlisted)

    def jobs_to_come(
        self, jobs: Sequence[Job], rings: Sequence[Pair], judged: object, until: datetime
    ) -> Iterator[Job]:
        """As in 0.1.0, except that the jobs of all rules are judged."""
        return (entry.job for entry in self.entries(jobs, rings, until) if not entry.job.pk)

    def time_of(self, job: Job) -> datetime:
        return acting_time(self.rules[job.rule_id], max(job.run_at, self.now), self.company)

    def steps_from(self, rule: Rule) -> Iterator[Rule]:
        """The rule, and all that it can set off. Rules that hear each other may form a circle."""
        found, seen = [rule], {rule.pk}
        for step in found:
            yield step
            hearing = (*self.followers.get(step.pk, ()), *self.listeners.get(step.pk, ()))
            for after in (*hearing, *self._steps.get(step.workflow_id or step.pk, ())):
                if after.pk not in seen:
                    seen.add(after.pk)
                    found.append(after)

    def _facts(self, jobs: Sequence[Job], rings: Sequence[Pair]) -> Facts:
        stored = [job for job in jobs if job.pk]
        for job in stored:
            job.rule, job.company = self.rules[job.rule_id], self.company
            job.attempts += 1  # in memory, as its claim will
        approval.attach_approvals(stored)
        firsts = [*((job.rule, job.event) for job in jobs), *rings]
        pairs = [(rule, event) for first, event in firsts for rule in self.steps_from(first)]
        leaving = {pk: self.rules[pk].exit_rule() for pk in self._steps}
        runs = {(rule.workflow_id, id(event)): event for rule, event in pairs if rule.workflow_id}
        pairs += [(leaving[pk], event) for (pk, _id), event in runs.items() if pk in leaving]
        if any(rule.pk in self.listeners or is_of_a_workflow(rule) for rule, _event in pairs):
            pairs += records_heard_of(firsts)
        facts = load_facts(pairs)[self.company.pk]
        for record in (*self._stages.values(), *self.rules.values()):
            facts.add(record)
        if self.draft:
            recall_uses(self.draft, facts)
        facts.company = in_operation(self.company)
        return facts
