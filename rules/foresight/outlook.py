"""Takes some jobs through the engine's decisions in order of time, with today's records."""

from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import heappop, heappush
from itertools import count

from django.utils.translation import gettext as _

from firmspace.companies.models import Company, Operation
from firmspace.crm.describe import deal_data
from firmspace.crm.models import Stage
from firmspace.events.models import Event
from firmspace.outbound import health
from firmspace.outbound.models import Dependency
from rules.actions import ALL_ACTIONS, OUTSIDE
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Verdict
from rules.engine import holds
from rules.engine.claim import is_in_house
from rules.engine.dates import is_finished
from rules.engine.decide import decide, fits, foresee
from rules.engine.facts import Pair, attach_rules, load_facts
from rules.engine.lanes import may_send
from rules.engine.timing import acting_time, due_time
from rules.foresight.predictions import Prediction, about
from rules.foresight.supposing import ending_of, in_operation, switched_on
from rules.language.triggers import RULE_FAILED
from rules.models import Job, Mode, Review, Rule, Status

_EXPECTED = 2**62  # their events are numbered from here, to come after any stored job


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


def _expected_job(situation: Situation) -> Job | None:
    """The job that this event would make, unsaved."""
    if not fits(situation):
        return None
    rule, event, company = situation.rule, situation.event, situation.rule.company
    due = due_time(rule, event.at, company)
    return Job(
        company=company, rule=rule, event=event, deal_id=event.deal_id, due_at=due, run_at=due
    )


class Outlook:
    def __init__(self, company: Company, now: datetime) -> None:
        self.company, self.now = company, now
        self.followers: dict[int, list[Rule]] = defaultdict(list)  # by the rule that they follow
        steps = Rule.listed(company).exclude(follows=None).exclude(mode=Mode.OFF)
        for rule in steps.select_related("follows").order_by("pk"):
            rule.company = company
            self.followers[rule.follows_id or 0].append(rule)
        self._down = {d.pk for d in Dependency.objects.of(company) if not health.calls_allowed(d)}
        self._numbers = count(_EXPECTED)

    def entries(self, jobs: Sequence[Job]) -> Iterator[Entry]:
        """Each sees the effects of those before it."""
        if jobs:
            facts = self._facts(jobs)
            yield from (self._entry(job, facts) for job in sorted(jobs, key=place))

    def jobs_to_come(
        self, jobs: Sequence[Job], rings: Sequence[Pair], judged: Container[int], until: datetime
    ) -> Iterator[Job]:
        """Those that the timers' events and the ends of jobs will make, in order of time.

        Only the jobs of the `judged` rules can make a difference to that.
        """
        if not (jobs or rings):
            return
        facts, ahead = self._facts(jobs, rings), deque(rings)
        queue = sorted((place(job), job) for job in jobs)
        while queue or ahead:
            made: list[Job] = []
            # A sweep rings the timers before it runs the jobs.
            if ahead and (not queue or ahead[0][1].at <= max(queue[0][1].run_at, self.now)):
                made += self._rung(*ahead.popleft(), facts)
            else:
                job = heappop(queue)[1]
                if not job.pk:
                    yield job
                if job.rule_id in judged and not (entry := self._entry(job, facts)).waits_for:
                    made += entry.next_steps
            for job in made:
                if job.run_at <= until:
                    heappush(queue, (place(job), job))

    def _rung(self, rule: Rule, event: Event, facts: Facts) -> Iterator[Job]:
        """The event tells of the deal as the earlier jobs will have left it."""
        situation, event.pk = Situation(rule, event, facts, event.at), next(self._numbers)
        if deal := situation.deal:
            stage, event.stage_id = facts.get(Stage, deal.stage_id), deal.stage_id
            if is_finished(rule, situation.subject, stage):
                return
            groups = deal_data(deal, stage, facts.team.user(deal.owner_id))
            event.data |= {name: values for name, values in groups.items() if values}
        if job := _expected_job(situation):
            yield job

    def _facts(self, jobs: Sequence[Job], rings: Sequence[Pair] = ()) -> Facts:
        stored = [job for job in jobs if job.pk]
        attach_rules(stored)
        for job in stored:
            job.attempts += 1  # in memory, as its claim will
        holds.attach_reviews(stored)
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

    def _entry(self, job: Job, facts: Facts) -> Entry:
        rule = job.rule
        running = switched_on(rule, facts.company) if rule.mode == Mode.PAUSED else rule
        at = acting_time(rule, max(job.run_at, self.now), self.company)
        situation = Situation(running, job.event, facts, at)
        verdict = decide(situation)
        waits_for = self._obstacle(rule, facts) or _approval(job, verdict, at)
        if isinstance(verdict, Proposal):
            verdict = holds.as_approved(job, verdict)
            if not waits_for:
                foresee(situation, verdict)
        prediction, steps = Prediction.of(rule, verdict), list(self._next_steps(situation, verdict))
        return Entry(job, at, about(job.event), prediction, waits_for, steps)

    def _next_steps(self, situation: Situation, verdict: Verdict) -> Iterator[Job]:
        for rule in self.followers.get(situation.rule.pk, ()):
            if event := ending_of(situation, verdict, next(self._numbers)):
                event.company = self.company
                if job := _expected_job(Situation(rule, event, situation.facts, event.at)):
                    yield job

    def _obstacle(self, rule: Rule, facts: Facts) -> str:
        if rule.mode == Mode.PAUSED:
            return _("Waits, because its rule is paused.")
        if self.company.operation == Operation.STOPPED:
            return _("Waits, because all rules are stopped.")
        if is_in_house(rule):
            return ""
        if not may_send(self.company):
            return _("Waits, because nothing may be sent at present.")
        action = OUTSIDE.get(rule.action)  # we do not call an external worker
        connection = action.connection(rule, facts) if action else None
        if connection and connection.dependency_id in self._down:
            return _("Waits until %(name)s works again.") % {"name": connection}
        return ""


def _approval(job: Job, verdict: Verdict, at: datetime) -> str:
    if job.status == Status.WAITING_FOR_REVIEW:
        return _("Waits for an approval in the inbox.")
    if not isinstance(verdict, Proposal):
        return ""
    reason = holds.reason_to_hold(job, ALL_ACTIONS[job.rule.action], verdict, at, caps=False)
    if reason is None or (reason == Review.Reason.SPOT_CHECK and not job.pk):  # not drawn yet
        return ""
    return _("Will wait for an approval. %(reason)s") % {"reason": reason.label}
