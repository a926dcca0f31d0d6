"""Simulates the work ahead: waiting jobs and coming timers, with today's records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import Stage
from rules.actions.situation import Facts
from rules.engine.decision import approval
from rules.engine.decision.facts import Pair, load_facts
from rules.engine.decision.timing import acting_time
from rules.engine.enqueue.jobs import new_job
from rules.models import Job, Mode, Rule
from rules.simulation.announcing import ANNOUNCER, is_followed, records_heard_of
from rules.simulation.loop import Phase, RuleStep, Simulation
from rules.simulation.predictions import Fate, Prediction, about
from rules.simulation.present import Present
from rules.simulation.rounds import Rounds
from rules.simulation.supposing import in_operation, recall_uses
from rules.triggers.hearing import listeners_of
from rules.triggers.sequences import RULE_FAILED
from rules.triggers.timer import ALWAYS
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

    @property
    def depends_on(self) -> str:
        """Empty, unless the job will be made by the end of another."""
        rule = self.job.rule
        if self.job.pk or not (cause := rule.follows or self.job.event.data.get(ANNOUNCER)):
            return ""
        if rule.trigger == RULE_FAILED.name:
            return _("Only if “%(rule)s” fails first.") % {"rule": cause}
        return _("Only if “%(rule)s” acts first.") % {"rule": cause}


def place(job: Job) -> tuple[datetime, int]:
    """Orders jobs and names them: one that is only expected has its event's made-up number."""
    return job.run_at, job.pk or job.event.pk


class Outlook:
    def __init__(
        self, company: Company, now: datetime, draft: Rule | None = None, bound: int = 1000
    ) -> None:
        """A `draft` takes the place of its saved rule."""
        self.company, self.now, self.draft = company, now, draft
        self.rules = Rule.objects.of(company).order_by("pk").in_bulk()
        self.rules |= {draft.pk: draft} if draft else {}
        self.rounds = Rounds(company, self.rules, now, bound)
        self.followers: dict[int, list[Rule]] = {}  # by the rule that they follow
        for rule in self.rules.values():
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
        return {*self.followers, *self.listeners}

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
        loop = Simulation(world, until=until, followers=self.followers, listeners=self.listeners)
        for result in loop.run(sorted(steps)):
            if step := result.due:
                job = step.job or new_job(step.rule, step.event, self.company)
                prediction = Prediction.of(job.rule, result.verdict)
                made = [new_job(each.rule, each.event, self.company) for each in result.next_steps]
                unlisted = self._unlisted.get(job.rule_id, ()) if result.fate == Fate.ACT else ()
                yield Entry(
                    job, result.at, about(job.event), prediction, result.waits_for, made, unlisted
                )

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
            for after in (*self.followers.get(step.pk, ()), *self.listeners.get(step.pk, ())):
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
        if any(rule.pk in self.listeners for rule, _event in pairs):
            pairs += records_heard_of(pairs)
        facts = load_facts(pairs)[self.company.pk]
        for record in (*self._stages.values(), *self.rules.values()):
            facts.add(record)
        if self.draft:
            recall_uses(self.draft, facts)
        facts.company = in_operation(self.company)
        return facts
