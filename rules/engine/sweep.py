"""One round over what is due. Any number of sweeps, of any kind, can run at once."""

from collections.abc import Callable
from math import inf
from time import monotonic, sleep

from django.db.models import Q
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.core.locks import chunk_size
from rules.engine import faults
from rules.engine.enqueue.timers import run_timers
from rules.engine.executors.callers import Callers
from rules.engine.executors.lane_turn import PACED_SECONDS
from rules.engine.executors.local import run_companies
from rules.engine.queue.backlog import remaining
from rules.engine.queue.due import BATCH, IN_HOUSE, due_jobs
from rules.engine.queue.lanes import Lane, find_lanes
from rules.engine.queue.local_search import local_work
from rules.engine.queue.routing import with_owner
from rules.engine.results import outages
from rules.engine.results.abandoned import recover_abandoned
from rules.engine.results.outcomes import Tally

# A transaction is full once it has reached either. Each company takes one of PostgreSQL's locks.
JOBS_A_BATCH, COMPANIES_A_BATCH = 250, 50
GLANCE = 0.25  # seconds between a drain's searches while only calls are left


def sweep(company: Company | None = None) -> Tally:
    """Run the 25 oldest jobs that can start, of every company or of one, and wait for the calls."""
    run_timers(company)
    return _sweep_jobs(company)


def _sweep_jobs(company: Company | None) -> Tally:
    lanes: dict[int, list[Lane]] = {}
    for lane in _working_lanes(company):
        if lane.is_open:
            lanes.setdefault(lane.company.pk, []).append(lane)
    with Callers() as callers:
        taken = {pk: _share_out(company_lanes, callers) for pk, company_lanes in lanes.items()}
        tally = sweep_local(company, taken)
    return _total(tally, callers)


def sweep_local(company: Company | None = None, taken: dict[int, int] | None = None) -> Tally:
    """The part that never calls out. `taken` is how much of a company's 25 has gone to calls."""
    work = local_work(timezone.now(), [company.pk] if company else None)
    return _round({pk: min(due, BATCH - (taken or {}).get(pk, 0)) for pk, due in work.items()})


def tick(start: Callable[[Lane], object], company: Company | None = None) -> Tally:
    """A sweep for a process that stays: it hands the lanes on, and waits for no call.

    Searching thousands of companies takes a while. So that it takes no more than a tenth of the
    time, those with a backlog get further rounds before the next search, for a second at most.
    """
    began = monotonic()
    run_timers(company, to_the_end=False)
    for lane in _working_lanes(company):
        start(lane)
    work = local_work(timezone.now(), [company.pk] if company else None)
    search_again_at, tally = began + min(10 * (monotonic() - began), 1), Tally()
    while done := _round(_with_further_rounds(work)):
        tally += done
        backlogs = [pk for pk, due in work.items() if due == BATCH]
        if not backlogs or monotonic() > search_again_at:
            break
        work = local_work(timezone.now(), backlogs)
    return tally


def drain(company: Company | None = None, until: float = inf) -> Tally:
    """Sweep until nothing is left that can start, or `until` has come on the monotonic clock.

    With such a limit it also outwaits whoever holds the rest, such as the cron line before it.
    """
    run_timers(company, until=until)
    if monotonic() >= until:
        return _sweep_jobs(company)
    tally = Tally()
    with Callers() as callers:
        while not callers.errors:
            was_idle, calls_before = callers.wait_until_idle(0), callers.tally["claimed"]
            tally += (local := tick(callers.start, company))
            is_quiet = not local and callers.wait_until_idle(GLANCE)
            if monotonic() >= until:
                callers.stop()
                break
            if was_idle and is_quiet and callers.tally["claimed"] == calls_before:
                if until == inf or not remaining(company):
                    break
                sleep(GLANCE)
    return _total(tally, callers)


def _with_further_rounds(work: dict[int, int]) -> dict[int, int]:
    """While only a few backlogs wait, as many of their rounds share a transaction as fit in."""
    if set(work.values()) != {BATCH}:
        return work
    rounds = chunk_size(JOBS_A_BATCH) // (BATCH * len(work))
    return local_work(timezone.now(), work, rounds * BATCH) if rounds > 1 else work


def _round(shares: dict[int, int]) -> Tally:
    """Run so many jobs of each company."""
    tally, batch = Tally(), {}
    for pk, share in shares.items():
        batch[pk] = share
        if sum(batch.values()) >= chunk_size(JOBS_A_BATCH) or len(batch) == COMPANIES_A_BATCH:
            tally += run_companies(batch)
            batch = {}
    return tally + run_companies(batch) if batch else tally


def _working_lanes(company: Company | None) -> list[Lane]:
    """Also those that are full: the caller that has filled one goes on only while it is named."""
    recover_abandoned(company)
    lanes = find_lanes(timezone.now(), company)
    for lane in lanes:
        if lane.is_down:
            with faults.contained(f"Urgent jobs of company {lane.company.pk} were not escalated"):
                outages.escalate_urgent(lane)
    return [lane for lane in lanes if lane.width]


def _share_out(lanes: list[Lane], callers: Callers) -> int:
    """Start one company's lanes on their part of its 25 oldest jobs. Returns that part."""
    # A lane that is only being probed takes no part: its jobs cannot start yet. Nor does one with
    # a pace, whose backlog would hold places that it cannot use. An ordered one has 25 of its own.
    sharing = [lane for lane in lanes if not (lane.is_down or lane.pace or lane.is_ordered)]
    jobs = with_owner(due_jobs(timezone.now()), matters=any(lane.owners for lane in sharing))
    can_start = Q(IN_HOUSE, *(lane.its() for lane in sharing), _connector=Q.OR)
    startable = jobs.filter(can_start, company=lanes[0].company)
    oldest = list(startable.values_list("rule", "owner_id")[:BATCH])
    shares = {lane.key: sum(lane.holds(*job) for job in oldest) for lane in sharing}
    for lane in lanes:
        share = BATCH if lane.is_ordered else shares.get(lane.key, 0)
        callers.start(lane, min(BATCH, 1 + PACED_SECONDS // lane.pace) if lane.pace else share)
    return sum(shares.values())


def _total(tally: Tally, callers: Callers) -> Tally:
    if callers.errors:
        raise callers.errors[0]
    return tally + callers.tally
