"""Every change to a job's row. Each is one conditional UPDATE, and says what it changed."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Case, F, Q, QuerySet, Subquery, Value, When
from django.utils import timezone

from firmspace.core.planning import unindexed
from rules.models import Job, Rule, RunStatus, Status

_UNCLAIMED: dict[str, Any] = {"token": "", "lease_until": None, "sending": False}
_NO_ERROR: dict[str, Any] = {"code": "", "error_class": ""}
_IDS_A_STATEMENT = 5000

OPEN = Q(status__in=[Status.QUEUED, Status.WAITING_FOR_REVIEW, Status.RUNNING])
# Jobs that are open, and not in the middle of a call.
UNSENT = OPEN & Q(sending=False)
# Jobs that still wait for their due time: no try, approval or person has given them another.
UNTOUCHED = Q(status=Status.QUEUED, attempts=0, run_at=F("due_at"))
# Jobs that only a person can move on.
STUCK = Q(status__in=[Status.FAILED, Status.UNKNOWN])
# Of those, all but the steps whose run has ended, or has gone on with its steps for a failure.
RESTARTABLE = Q(run=None) | Q(run__status=RunStatus.BLOCKED, run__step=F("rule"))


class LostClaim(RuntimeError):
    """A job was not in the state that its worker had put it in."""


def rows_of(jobs: Sequence[Job]) -> QuerySet[Job]:
    return Job.across_companies.filter(pk__in=[job.pk for job in jobs])


def _claimed(jobs: Sequence[Job]) -> QuerySet[Job]:
    """The rows, as long as these jobs' claim holds. Jobs that were claimed together share it."""
    return rows_of(jobs).filter(status=Status.RUNNING, token__in={job.token for job in jobs})


def _release(jobs: Sequence[Job], **values: Any) -> None:
    if jobs and _claimed(jobs).update(**values, **_UNCLAIMED) != len(jobs):
        raise LostClaim([job.pk for job in jobs])


# By a worker


def claim(jobs: Sequence[Job], now: datetime, **lease: Any) -> list[Job]:
    """queued → running. Returns the jobs that this caller, and so no other, has won."""
    token = secrets.token_hex(16)
    # The index of queued jobs may hold a backlog that the statistics do not know of yet.
    free = rows_of(jobs).filter(unindexed(Q(status=Status.QUEUED, run_at__lte=now)))
    count = free.update(status=Status.RUNNING, token=token, attempts=F("attempts") + 1, **lease)
    if count != len(jobs):
        won = set(rows_of(jobs).filter(token=token).values_list("pk", flat=True))
        jobs = [job for job in jobs if job.pk in won]
    for job in jobs:
        job.status, job.token, job.attempts = Status.RUNNING, token, job.attempts + 1
        for name, value in lease.items():
            setattr(job, name, value)
    return list(jobs)


def renew(job: Job, lease_until: datetime) -> bool:
    """running → running. If true, the claim holds at least until this transaction ends."""
    return bool(_claimed([job]).update(lease_until=lease_until))


def renew_all(jobs: Sequence[Job], lease_until: datetime) -> None:
    """running → running. It passes over those that someone holds, such as to record their call."""
    for rows in unheld(_claimed(jobs)):
        rows.update(lease_until=lease_until)


def lock_all(jobs: Sequence[Job]) -> bool:
    """Lock the jobs, if all are still ours. It does not wait, which could deadlock."""
    ours = _claimed(jobs).select_for_update(skip_locked=True, no_key=True)
    return len(ours.values_list("pk")) == len(jobs)


def announce(jobs: Sequence[Job], lease_until: datetime) -> None:
    """running → running, "about to send". Once this commits, the calls may have happened."""
    if _claimed(jobs).update(sending=True, lease_until=lease_until) != len(jobs):
        raise LostClaim([job.pk for job in jobs])


def snooze(jobs: Sequence[Job], until: datetime | None = None) -> None:
    """running → queued, as if never claimed: waiting costs no attempt."""
    _release(jobs, status=Status.QUEUED, attempts=F("attempts") - 1, run_at=until or F("run_at"))


def await_look(jobs: Sequence[Job]) -> None:
    """queued → queued, and passed over until `note_look`. In the transaction that snoozes them."""
    if jobs:
        rows_of(jobs).update(awaits_look=True)


def note_look(jobs: QuerySet[Job], now: datetime) -> int:
    """queued → queued: their records have just been read from the other CRM."""
    due = jobs.filter(status=Status.QUEUED, run_at__lte=now)
    return sum(rows.update(awaits_look=False, looked_at=now) for rows in unheld(due))


def forgo_looks(company_id: int) -> int:
    """queued → queued: there is no CRM left to ask."""
    return Job.objects.of(company_id).filter(awaits_look=True).update(awaits_look=False)


def requeue(job: Job, run_at: datetime, **why: Any) -> None:
    """running → queued, for another try."""
    _release([job], status=Status.QUEUED, run_at=run_at, **why)


def await_approval(jobs: Sequence[Job]) -> None:
    """running → waiting_for_review."""
    _release(jobs, status=Status.WAITING_FOR_REVIEW, **_NO_ERROR)


def end(jobs: Sequence[Job], status: Status, now: datetime, **why: Any) -> None:
    """running → succeeded, skipped, cancelled, failed or unknown."""
    _release(jobs, status=status, ended_at=now, **why)


def confirm(jobs: Sequence[Job]) -> dict[int, str]:
    """Any status → succeeded: the receiver has said so, however late.

    Returns the jobs that it changed, by id, each with the token that it had.
    """
    unsettled = rows_of(jobs).exclude(status=Status.SUCCEEDED)
    tokens = dict(
        unsettled.select_for_update(no_key=True).order_by("pk").values_list("pk", "token")
    )
    _succeed(unsettled)
    return tokens


def unheld(jobs: QuerySet[Job]) -> Iterator[QuerySet[Job]]:
    """Lock those that nobody else holds. Under a company's lock, waiting could deadlock."""
    ids = list(jobs.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True))
    for start in range(0, len(ids), _IDS_A_STATEMENT):
        yield Job.across_companies.filter(pk__in=ids[start : start + _IDS_A_STATEMENT])


def bring_forward(jobs: QuerySet[Job], now: datetime) -> int:
    """queued → queued, due now, unless someone else holds it."""
    return sum(reschedule(rows, now) for rows in unheld(jobs))


def mark_escalated(jobs: Sequence[Job]) -> int:
    return rows_of(jobs).filter(escalated=False).update(escalated=True)


# By a restore


def doubt(jobs: Sequence[Job], now: datetime, **why: Any) -> None:
    """Any open job → unknown, at the cost of an attempt: it may have run since the backup."""
    lost = {"in_doubt": True, "attempts": F("attempts") + 1, **why, **_UNCLAIMED}
    if rows_of(jobs).filter(OPEN).update(status=Status.UNKNOWN, ended_at=now, **lost) != len(jobs):
        raise LostClaim([job.pk for job in jobs])
    for job in jobs:
        job.attempts += 1


# By a person, or by what a person did to the rule


def cancel(jobs: QuerySet[Job]) -> int:
    """Any job that cannot have taken effect → cancelled."""
    unsent = jobs.filter(UNSENT, in_doubt=False)
    return unsent.update(status=Status.CANCELLED, ended_at=timezone.now(), **_UNCLAIMED)


def give_up(job: Job, **why: Any) -> bool:
    """An open job that may have taken effect → unknown."""
    doubtful = rows_of([job]).filter(UNSENT, in_doubt=True)
    return bool(
        doubtful.update(status=Status.UNKNOWN, ended_at=timezone.now(), **why, **_UNCLAIMED)
    )


def reschedule(jobs: QuerySet[Job], run_at: datetime | F | Subquery) -> int:
    """queued → queued, for another time."""
    return jobs.filter(status=Status.QUEUED).update(run_at=run_at)


def recompute(due_times: Mapping[int, datetime]) -> int:
    """queued → queued, as if the changed rule had made them. By job id; only untouched ones."""
    if not due_times:
        return 0
    due = Case(*(When(pk=pk, then=Value(moment)) for pk, moment in due_times.items()))
    return Job.across_companies.filter(UNTOUCHED, pk__in=due_times).update(due_at=due, run_at=due)


def postpone(jobs: QuerySet[Job], until: datetime) -> int:
    """queued → queued, for a later time that a person has chosen."""
    earlier = jobs.filter(status=Status.QUEUED, run_at__lt=until)
    return earlier.update(run_at=until, postponed_to=until)


def resume(jobs: QuerySet[Job]) -> int:
    """waiting_for_review → queued. An approval only requeues: all is checked again."""
    waiting = jobs.filter(status=Status.WAITING_FOR_REVIEW)
    return waiting.update(status=Status.QUEUED, run_at=timezone.now())


def retry(jobs: QuerySet[Job]) -> int:
    """failed or unknown → queued. Asking for this is a person's word that nothing arrived."""
    fresh = {"retries": 0, "in_doubt": False, "incident": None, "ended_at": None, **_NO_ERROR}
    return jobs.filter(STUCK).update(status=Status.QUEUED, run_at=timezone.now(), **fresh)


def mark_done(jobs: QuerySet[Job]) -> int:
    """failed or unknown → succeeded."""
    return _succeed(jobs.filter(STUCK))


def discard(jobs: QuerySet[Job]) -> int:
    """failed or unknown → cancelled."""
    return jobs.filter(STUCK).update(status=Status.CANCELLED, ended_at=timezone.now())


def refile(jobs: QuerySet[Job], incident_id: int) -> int:
    """failed or unknown, unchanged, under another incident."""
    return jobs.filter(STUCK).update(incident=incident_id)


def _succeed(jobs: QuerySet[Job]) -> int:
    settled = {"in_doubt": False, "ended_at": timezone.now(), **_NO_ERROR, **_UNCLAIMED}
    return jobs.update(status=Status.SUCCEEDED, **settled)


def waiting_jobs(rule: Rule) -> QuerySet[Job]:
    """The jobs that switching the rule off would end."""
    if not rule.is_workflow:
        return rule.jobs.filter(UNSENT)
    rows = [rule.pk, *rule.step_rows.values_list("pk", flat=True)]
    return Job.across_companies.filter(UNSENT, rule__in=rows)
