"""The circuit breaker: up → down after five failures, → trial after a probe, → up again.

A refused login locks it. It is then probed only if that cannot get the account locked too.

A dependency that names a time to come back at has not failed. It rests until then, and is on trial
afterwards. One with a pace gets one call at a time, and a pause after each.

The functions that change a dependency lock its row, so call them inside a transaction.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from firmspace.core.text import one_line
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.outbound.models import Dependency

State = Dependency.State

CONCURRENT_CALLS = 4  # to one dependency, over all workers
FAILURES_TO_TRIP = 5
SUCCESSES_TO_RECOVER = 3
SUCCESSES_A_STEP = 5  # after an outage, each so many allow one more call at a time
FIRST_GAP, LONGEST_GAP = timedelta(seconds=15), timedelta(minutes=10)
LONGEST_REST = timedelta(days=1)
LONG_REST = timedelta(minutes=15)  # from here on, a person should hear of it


def calls_allowed(dependency: Dependency) -> int:
    """How many calls may be under way at once."""
    if dependency.state in Dependency.NOT_WORKING or dependency.is_resting:
        return 0
    return 1 if dependency.pace else _calls_trusted(dependency)


def closed_among(dependency_ids: Iterable[int | None]) -> set[int]:
    """Those that take no calls now. A job claimed before a rest or an outage began asks this."""
    rows = Dependency.across_companies.filter(pk__in=set(dependency_ids))
    return {dependency.pk for dependency in rows if not calls_allowed(dependency)}


def pause_left(dependency: Dependency, now: datetime) -> float:
    """Seconds until its pace allows the next call."""
    if dependency.called_at is None:
        return 0
    return max(0, dependency.pace - (now - dependency.called_at).total_seconds())


def is_out(dependency: Dependency) -> bool:
    """Whether it holds up its jobs for so long that this is an incident."""
    since, until = dependency.resting_since, dependency.rests_until
    rests_long = since is not None and until is not None and until - since >= LONG_REST
    return dependency.state in Dependency.NOT_WORKING or (dependency.is_resting and rests_long)


def locked(dependency_id: int | None) -> Dependency | None:
    return all_locked([dependency_id]).get(dependency_id)


def all_locked(dependency_ids: Iterable[int | None]) -> dict[int | None, Dependency]:
    """By id, and locked in that order."""
    rows = Dependency.across_companies.filter(pk__in=set(dependency_ids)).order_by("pk")
    return {dependency.pk: dependency for dependency in rows.select_for_update(no_key=True)}


def succeeded(dependency: Dependency) -> None:
    """A straggler's success ends neither an outage nor a rest: only trials do."""
    _keep_pace(dependency)
    if not calls_allowed(dependency):
        return
    if not (dependency.failures or dependency.down_since or dependency.unconfirmed_since):
        return
    dependency.failures, dependency.unconfirmed_since = 0, None
    dependency.rests_until = dependency.resting_since = None
    dependency.successes += 1
    if dependency.successes >= SUCCESSES_TO_RECOVER:
        dependency.state, dependency.probes, dependency.probe_at = State.UP, 0, None
    if _calls_trusted(dependency) == CONCURRENT_CALLS:
        dependency.down_since, dependency.successes = None, 0
    dependency.save()


def failed(dependency: Dependency, failure: CallFailed) -> None:
    _keep_pace(dependency)
    now = timezone.now()
    needs_repair = failure.error_class == ErrorClass.PERMISSION or failure.lasting
    if not failure.blames_dependency:
        return
    if dependency.state == State.LOCKED and not (dependency.probe_at and needs_repair):
        return  # only a probe can find that another repair is needed now
    if dependency.is_resting and not (failure.retry_after or needs_repair):
        return  # a straggler, which must not replace the reason for the rest
    _note(dependency, failure)
    if needs_repair:
        # Trying a wrong password again and again gets accounts locked.
        dependency.state = State.LOCKED
        dependency.probe_at = now + _gap(dependency) if failure.probed else None
    elif failure.retry_after:
        _rest(dependency, now, failure.retry_after)
    elif dependency.state != State.DOWN and (
        dependency.state == State.TRIAL or dependency.failures >= FAILURES_TO_TRIP
    ):
        dependency.state, dependency.probe_at = State.DOWN, now + _gap(dependency)
    if dependency.state != State.UP:
        dependency.down_since = dependency.down_since or now
    dependency.save()


@transaction.atomic
def failed_its_test(dependency_id: int, failure: CallFailed) -> None:
    """It counts as a call. Even what the breaker overlooks is noted: no job can be to blame."""
    if (dependency := locked(dependency_id)) is None:
        return
    if failure.blames_dependency and dependency.state != State.LOCKED:
        failed(dependency, failure)
    else:
        _note(dependency, failure)
        dependency.save()


def claim_probe(dependency: Dependency, now: datetime) -> bool:
    """Take the probe that is due, and set the time of the next. Only one caller wins."""
    dependency.probes += 1
    due = Dependency.across_companies.filter(pk=dependency.pk, probe_at__lte=now)
    return bool(due.update(probes=dependency.probes, probe_at=now + _gap(dependency)))


@transaction.atomic
def give_a_chance(dependency_id: int) -> None:
    """It may be working again: try one job at a time."""
    dependency = locked(dependency_id)
    if dependency and dependency.state in Dependency.NOT_WORKING:
        dependency.state, dependency.probe_at, dependency.successes = State.TRIAL, None, 0
        dependency.save()


@transaction.atomic
def start_afresh(dependency_id: int, *, proven: bool) -> None:
    """It has passed a test, or has new settings, and so its earlier failures say nothing."""
    give_a_chance(dependency_id)
    row = Dependency.across_companies.filter(pk=dependency_id)
    row.update(
        failures=0,
        unconfirmed_since=None if proven else timezone.now(),
        rests_until=None,
        resting_since=None,
    )


def _calls_trusted(dependency: Dependency) -> int:
    if dependency.down_since:
        return min(CONCURRENT_CALLS, 1 + dependency.successes // SUCCESSES_A_STEP)
    return CONCURRENT_CALLS if dependency.state == State.UP else 1


def _keep_pace(dependency: Dependency) -> None:
    """From the end of a call, so that a slow one cannot arrive close to the next."""
    if dependency.pace:
        dependency.called_at = timezone.now()
        dependency.save(update_fields=["called_at"])


def _rest(dependency: Dependency, now: datetime, wish: timedelta) -> None:
    """One that asks for a moment again and again gets as long as between two probes."""
    if dependency.failures > FAILURES_TO_TRIP and not dependency.is_resting:
        wish = max(wish, _gap(dependency))
        dependency.probes += 1
    dependency.rests_until = max(now + min(wish, LONGEST_REST), dependency.rests_until or now)
    dependency.resting_since = dependency.resting_since or now
    dependency.state, dependency.probe_at = State.TRIAL, None


def _note(dependency: Dependency, failure: CallFailed) -> None:
    dependency.failures += 1
    dependency.successes, dependency.unconfirmed_since = 0, None
    dependency.error_class, dependency.code = failure.error_class, failure.code
    dependency.message = one_line(failure.message, 300)


def _gap(dependency: Dependency) -> timedelta:
    return min(FIRST_GAP * (1 << min(dependency.probes, 10)), LONGEST_GAP)
