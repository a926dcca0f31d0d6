"""Runs local jobs exactly once: claim, effect, attempt and journal line commit together."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from math import inf

from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies, paced_transaction
from firmspace.events.rows import insert_rows
from rules.actions import LOCAL
from rules.actions.verdicts import Proposal, Wait
from rules.engine import faults
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.decision.facts.reading_ahead import reading_ahead
from rules.engine.decision.judge import Act, Ask, Decision, judge
from rules.engine.decision.silence import Unread
from rules.engine.decision.source import AwaitsLook
from rules.engine.decision.verdict import simulate_effect
from rules.engine.executors.grouping import GroupedWork
from rules.engine.queue import holds, transitions
from rules.engine.queue.claim import claim_local, pick, pick_shares
from rules.engine.queue.due import BATCH, IN_HOUSE, due_jobs, is_in_house
from rules.engine.results import approvals, attempts, uses
from rules.engine.results.endings import conclude
from rules.engine.results.outcomes import Ending, Outcome, Tally, outcome_of, tally_of
from rules.language.work import SHARE, ShareExceeded, cap_on_batch, spend, work_done
from rules.models import Job, Review, Status

# How many of a run's steps follow the one that a sweep has picked. Then other companies go first.
STEPS_THAT_FOLLOW = 3
WORK_OF_A_JOB = 2000  # beside its texts and conditions, so that a share is never countless jobs

# While jobs are being run, the immediate ones that they have made. So they follow, and do not nest.
_pending: ContextVar[list[Job] | None] = ContextVar("pending", default=None)


def run_companies(shares: dict[int, int]) -> Tally:
    """Run so many of each company's oldest due jobs, all in one batch."""
    with _followed_up(max(BATCH, sum(shares.values())), STEPS_THAT_FOLLOW):
        return _run(lambda: pick_shares(shares, timezone.now()))


def run_jobs(job_ids: Sequence[int]) -> Tally:
    """Run these jobs, as far as they are local and due."""
    due = due_jobs(timezone.now()).filter(IN_HOUSE)
    return _run(lambda: pick(due.filter(pk__in=job_ids), len(job_ids)))


def run_at_once(jobs: Sequence[Job]) -> None:
    """Right after the commit that made these jobs. Whatever goes wrong is left to the sweep."""
    ours = [job for job in jobs if is_in_house(job.rule)]
    if (pending := _pending.get()) is not None:
        pending += ours
    else:
        with _followed_up(BATCH) as pending:
            pending += ours


@contextmanager
def _followed_up(batch_size: int, most_steps: float = inf) -> Iterator[list[Job]]:
    """After the block, run the immediate jobs that it has made, and theirs in turn."""
    outer = _pending.set(pending := list[Job]())
    try:
        yield pending
        _run_pending(pending, batch_size, most_steps)
    finally:
        _pending.reset(outer)


def _run_pending(pending: list[Job], batch_size: int, most_steps: float) -> None:
    """As far as one `SHARE` of work goes. The others stay due."""
    enough = work_done() + SHARE
    try:
        while job_ids := [job.pk for job in pending if most_steps > 0 or not job.run_id]:
            pending.clear()
            most_steps -= 1
            for start in range(0, len(job_ids), batch_size):
                if work_done() >= enough:
                    return
                run_jobs(job_ids[start : start + batch_size])
    except Exception as error:
        faults.log_fault("Immediate jobs are left to the sweep", error)


def _run(choose: Callable[[], list[Job]]) -> Tally:
    jobs: list[Job] = []

    def run() -> Tally:
        jobs[:] = choose()
        spend(WORK_OF_A_JOB * len(jobs))
        with cap_on_batch(len(jobs)):
            return _run_batch(jobs) if jobs else Tally()

    try:
        return reading_ahead(run)
    except ShareExceeded:
        return _run_in_parts(jobs, growth=2)
    except Exception as error:
        if not jobs or faults.is_database_trouble(error):
            raise
        if len(jobs) == 1:
            return _blame(jobs[0].pk, error)
    # All of the batch is rolled back. One job at a time finds the culprit and spares the others.
    return _run_in_parts(jobs, growth=1)


def _run_in_parts(jobs: Sequence[Job], growth: int) -> Tally:
    """Each company's, one job first, as far as a `SHARE` of work goes. The others stay due."""
    tally = Tally()
    for company_id in dict.fromkeys(job.company_id for job in jobs):
        rest = [job.pk for job in jobs if job.company_id == company_id]
        size, enough = 1, work_done() + SHARE
        while rest and work_done() < enough:
            tally += run_jobs(rest[:size])
            rest, size = rest[size:], size * growth
    return tally


def _run_batch(picked: list[Job]) -> Tally:
    started = timezone.now()
    jobs, deals = claim_local(picked, started)
    if not jobs:
        return Tally()
    batch = LocalBatch()
    judge(jobs, started, lambda job, facts: is_in_house(job.rule), batch.add, deals=deals)
    batch.carry_out()
    _record_attempts(batch.endings + batch.asking, started)
    # The snoozed count too, so that whoever drains the queue goes on to the jobs behind them.
    snoozed = Tally(claimed=batch.snoozed, queued=batch.snoozed)
    return tally_of(conclude(batch.endings) + batch.asking) + snoozed


class LocalBatch:
    """Gathers decisions one after another, and then carries them out as a set."""

    def __init__(self) -> None:
        self.endings: list[Ending] = []
        self.asking: list[Ending] = []
        self.snoozed = 0  # until a time, or a look
        self._work = GroupedWork[tuple[Actor, Proposal, Outcome]]()
        self._approvals: list[Review] = []
        self._waits: dict[datetime | None, list[Job]] = defaultdict(list)
        self._unread: list[tuple[Job, Unread]] = []
        self._unlooked: list[Job] = []

    def add(self, job: Job, decision: Decision) -> None:
        match decision:
            case Act(action, proposal, situation):
                simulate_effect(situation, proposal)
                actor = attempts.announcing(job) if job.rule.announce else attempts.actor_of(job)
                outcome = Outcome.done(job, action, proposal)
                self._work.add(LOCAL[action.name], proposal, (actor, proposal, outcome))
                self.endings.append((job, outcome))
            case Ask(approval):
                self._approvals.append(approval)
                self.asking.append((job, Outcome.of(decision)))
            case AwaitsLook():
                self._waits[None].append(job)
                self._unlooked.append(job)
                self.snoozed += 1
            case Wait(until):
                self._waits[until].append(job)
                self.snoozed += until is not None
                if isinstance(decision, Unread):
                    self._unread.append((job, decision))
            case _:
                self.endings.append((job, Outcome.of(decision)))

    def carry_out(self) -> None:
        for action, work in self._work:
            outputs = action.apply([(actor, proposal) for actor, proposal, _ in work])
            if outputs and action.outputs:  # what another action returns means nothing
                for (_, _, outcome), output in zip(work, outputs, strict=True):
                    outcome.output.update(output)
        uses.spend(job for job, outcome in self.endings if outcome.status == Status.SUCCEEDED)
        if self._approvals:
            # The journal will want the others' locks too: all at once, and so in order.
            lock_companies(job.company_id for job, _ in self.endings + self.asking)
            approvals.ask(self._approvals)
        for until, jobs in self._waits.items():
            transitions.snooze(jobs, until)
        holds.hold(self._unread)
        transitions.await_look(self._unlooked)


def _record_attempts(endings: list[Ending], started: datetime) -> None:
    now = timezone.now()
    insert_rows([attempts.ended(attempts.begun(job, started), end, now) for job, end in endings])


@paced_transaction()
def _blame(job_id: int, error: Exception) -> Tally:
    faults.log_fault(f"Job {job_id} failed", error)
    now = timezone.now()
    jobs = transitions.claim(pick(due_jobs(now).filter(pk=job_id)), now)
    if not jobs:
        return Tally()
    attach_rules(jobs)
    with jobs[0].company.locale():
        endings = [(jobs[0], outcome_of(error))]
    _record_attempts(endings, now)
    return tally_of(conclude(endings))
