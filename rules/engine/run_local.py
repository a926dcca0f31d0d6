"""Runs local jobs exactly once: claim, effect, attempt and journal line commit together."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import groupby

from django.utils import timezone

from firmspace.core.locks import lock_companies, paced_transaction
from firmspace.crm.models import Deal
from firmspace.events.rows import insert_rows
from rules.actions import LOCAL
from rules.actions.situation import Situation
from rules.engine import attempts, faults, holds, transitions
from rules.engine.batch import Batch
from rules.engine.claim import BATCH, IN_HOUSE, due_jobs, is_in_house, pick, pick_shares
from rules.engine.conclude import conclude
from rules.engine.facts import attach_rules, load_facts
from rules.engine.outcomes import Ending, Tally, tally_of
from rules.models import Job, Rule


def run_companies(shares: dict[int, int]) -> Tally:
    """Run so many of each company's oldest due jobs, all in one batch."""
    return _run(lambda: pick_shares(shares, timezone.now()))


def run_jobs(job_ids: Sequence[int]) -> Tally:
    """Run these jobs, as far as they are local and due."""
    due = due_jobs(timezone.now()).filter(IN_HOUSE)
    return _run(lambda: pick(due.filter(pk__in=job_ids), len(job_ids)))


def run_at_once(jobs: Sequence[Job]) -> None:
    """Right after the commit that made these jobs. Whatever goes wrong is left to the sweep."""
    job_ids = [job.pk for job in jobs if is_in_house(job.rule)]
    try:
        for start in range(0, len(job_ids), BATCH):
            run_jobs(job_ids[start : start + BATCH])
    except Exception as error:
        faults.log_fault("Immediate jobs are left to the sweep", error)


def _run(choose: Callable[[], list[Job]]) -> Tally:
    jobs: list[Job] = []
    try:
        with paced_transaction():
            jobs = choose()
            return _run_batch(jobs) if jobs else Tally()
    except Exception as error:
        if not jobs or faults.is_database_trouble(error):
            raise
        if len(jobs) == 1:
            return _blame(jobs[0].pk, error)
    # All of the batch is rolled back. One job at a time finds the culprit and spares the others.
    return sum((run_jobs([job.pk]) for job in jobs), Tally())


def _run_batch(jobs: list[Job]) -> Tally:
    started = timezone.now()
    deals, busy = _lock_deals({job.deal_id for job in jobs if job.deal_id})
    jobs = transitions.claim([job for job in jobs if job.deal_id not in busy], started)
    if not jobs:
        return Tally()
    attach_rules(jobs)
    if any(_is_exclusive(job.rule) for job in jobs):
        lock_companies(job.company_id for job in jobs)
    facts = load_facts([(job.rule, job.event) for job in jobs], deals)
    holds.attach_reviews(jobs)

    batch = Batch()
    for company, its_jobs in groupby(jobs, key=lambda job: job.company):
        with company.locale():
            for job in its_jobs:
                batch.add(job, Situation(job.rule, job.event, facts[company.pk], started))
    batch.carry_out()

    _record_attempts(batch.endings + batch.held, started)
    # The postponed count too, so that whoever drains the queue goes on to the jobs behind them.
    postponed = Tally(claimed=batch.postponed, queued=batch.postponed)
    return tally_of(conclude(batch.endings) + batch.held) + postponed


def _is_exclusive(rule: Rule) -> bool:
    return rule.is_rationed or (rule.action in LOCAL and LOCAL[rule.action].exclusive)


def _lock_deals(deal_ids: set[int]) -> tuple[list[Deal], set[int]]:
    """The deals, and the ids of those that someone is saving. Waiting for them could deadlock."""
    rows = Deal.across_companies.filter(pk__in=deal_ids)
    deals = list(rows.select_for_update(skip_locked=True, no_key=True))
    missing = deal_ids - {deal.pk for deal in deals}
    return deals, set(Deal.across_companies.filter(pk__in=missing).values_list("pk", flat=True))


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
        endings = [(jobs[0], faults.outcome_of(error))]
    _record_attempts(endings, now)
    return tally_of(conclude(endings))
