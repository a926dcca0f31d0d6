"""Simulates the work ahead: waiting jobs and coming timers, with today's records."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from firmspace.companies.models import Company, Operation
from firmspace.crm.describe import deal_data
from firmspace.crm.models import Deal, Stage
from firmspace.events.models import Event
from firmspace.outbound import health
from firmspace.outbound.models import Dependency
from rules.actions import ALL_ACTIONS, OUTSIDE
from rules.actions.situation import Facts
from rules.actions.verdicts import Proposal, Verdict
from rules.engine.decision import approval
from rules.engine.decision.facts import Pair, attach_rules, load_facts
from rules.engine.enqueue.jobs import new_job
from rules.engine.queue.due import is_in_house
from rules.engine.queue.lanes import may_send
from rules.models import Job, Mode, Review, Rule, Status
from rules.simulation.loop import Phase, RuleStep, Simulated, Simulation, World
from rules.simulation.predictions import Prediction, about
from rules.simulation.supposing import in_operation
from rules.triggers.sequences import RULE_FAILED
from rules.triggers.timer import ALWAYS


@dataclass(frozen=True, slots=True)
class Entry:
    job: Job  # unsaved, if a timer or the step before has yet to make it
    at: datetime
    about: str
    prediction: Prediction
    waits_for: str  # why it will not run at that time, if so
    next_steps: list[Job]  # those that its end will make

    @property
    def depends_on(self) -> str:
        """Empty, unless the job will be made by the end of another."""
        rule = self.job.rule
        if self.job.pk or rule.follows_id is None:
            return ""
        if rule.trigger == RULE_FAILED.name:
            return _("Only if “%(rule)s” fails first.") % {"rule": rule.follows}
        return _("Only if “%(rule)s” acts first.") % {"rule": rule.follows}


def place(job: Job) -> tuple[datetime, int]:
    """Orders jobs and names them: one that is only expected has its event's made-up number."""
    return job.run_at, job.pk or job.event.pk


class Outlook:
    def __init__(self, company: Company, now: datetime) -> None:
        self.company, self.now = company, now
        self.followers: dict[int, list[Rule]] = defaultdict(list)  # by the rule that they follow
        steps = Rule.listed(company).exclude(follows=None).exclude(mode=Mode.OFF)
        for rule in steps.select_related("follows").order_by("pk"):
            rule.company = company
            self.followers[rule.follows_id or 0].append(rule)
        self.down = {d.pk for d in Dependency.objects.of(company) if not health.calls_allowed(d)}

    def entries(self, jobs: Sequence[Job]) -> Iterator[Entry]:
        """Each sees the effects of those before it."""
        for result in self._simulate(jobs):
            if result.due and (job := result.due.job):
                prediction = Prediction.of(job.rule, result.verdict)
                made = [new_job(each.rule, each.event, self.company) for each in result.next_steps]
                yield Entry(job, result.at, about(job.event), prediction, result.waits_for, made)

    def jobs_to_come(
        self, jobs: Sequence[Job], rings: Sequence[Pair], judged: Container[int], until: datetime
    ) -> Iterator[Job]:
        """Those that the timers' events and the ends of jobs will make, in order of time.

        Only the jobs of the `judged` rules can make a difference to that.
        """
        for result in self._simulate(jobs, rings, until=until, judged=judged):
            if (step := result.due) and not step.job:
                yield new_job(step.rule, step.event, self.company)

    def _simulate(
        self, jobs: Sequence[Job], rings: Sequence[Pair] = (), **options: Any
    ) -> Iterable[Simulated]:
        if not (jobs or rings):
            return ()
        world = _Present(self._facts(jobs, rings), self)
        steps = [RuleStep(j.run_at, Phase.DUE, place(j)[1], j.rule, j.event, j) for j in jobs]
        for number, (rule, event) in enumerate(rings):
            # The next sweep rings all timers that are due before it runs any job.
            at = event.at if event.at > self.now else ALWAYS
            steps.append(RuleStep(at, Phase.TIMER, number, rule, event))
        return Simulation(world, followers=self.followers, **options).run(sorted(steps))

    def _facts(self, jobs: Sequence[Job], rings: Sequence[Pair]) -> Facts:
        stored = [job for job in jobs if job.pk]
        attach_rules(stored)
        for job in stored:
            job.attempts += 1  # in memory, as its claim will
        approval.attach_approvals(stored)
        firsts = [*((job.rule, job.event) for job in jobs), *rings]
        pairs = [(rule, event) for first, event in firsts for rule in self._sequence_from(first)]
        facts = load_facts(pairs)[self.company.pk]
        for stage in Stage.objects.of(self.company) if rings else ():
            facts.add(stage)
        facts.company = in_operation(self.company)
        return facts

    def _sequence_from(self, rule: Rule) -> Iterator[Rule]:
        yield rule
        for follower in self.followers.get(rule.pk, ()):
            yield from self._sequence_from(follower)


class _Present(World):
    def __init__(self, facts: Facts, outlook: Outlook) -> None:
        super().__init__(facts, outlook.now)
        self.company, self._down = outlook.company, outlook.down

    def timer_event(self, step: RuleStep) -> Event:
        """It tells of the deal as the earlier jobs will have left it."""
        event, facts = step.event, self.facts
        if deal := facts.get(Deal, event.deal_id):
            stage, event.stage_id = facts.get(Stage, deal.stage_id), deal.stage_id
            groups = deal_data(deal, stage, facts.team.user(deal.owner_id))
            event.data |= {name: values for name, values in groups.items() if values}
        return event

    def obstacle(self, step: RuleStep, verdict: Verdict, at: datetime) -> str:
        job = step.job or new_job(step.rule, step.event, self.company)
        return self._stoppage(job.rule) or _approval(job, verdict, at)

    def _stoppage(self, rule: Rule) -> str:
        if rule.mode == Mode.PAUSED:
            return _("Waits, because its rule is paused.")
        if self.company.operation == Operation.STOPPED:
            return _("Waits, because all rules are stopped.")
        if is_in_house(rule):
            return ""
        if not may_send(self.company):
            return _("Waits, because nothing may be sent at present.")
        action = OUTSIDE.get(rule.action)  # we do not call an external worker
        connection = action.connection(rule, self.facts) if action else None
        if connection and connection.dependency_id in self._down:
            return _("Waits until %(name)s works again.") % {"name": connection}
        return ""


def _approval(job: Job, verdict: Verdict, at: datetime) -> str:
    if job.status == Status.WAITING_FOR_REVIEW:
        return _("Waits for an approval in the inbox.")
    if not isinstance(verdict, Proposal):
        return ""
    reason = approval.reason_to_ask(job, ALL_ACTIONS[job.rule.action], verdict, at, caps=False)
    if reason is None or (reason == Review.Reason.SPOT_CHECK and not job.pk):  # not drawn yet
        return ""
    return _("Will wait for an approval. %(reason)s") % {"reason": reason.label}
