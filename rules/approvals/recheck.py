"""Nobody should be asked to approve what will not happen.

An open approval whose job would now end, or propose something else, becomes void. The job is only
requeued: the ordinary run then ends it, or asks again.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.locks import paced_transaction
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal, Skip, Wait
from rules.approvals.responsibility import pass_on_stranded
from rules.engine.decision import approval
from rules.engine.decision.facts.digests import facts_of_jobs
from rules.engine.decision.facts.loading import attach_rules
from rules.engine.decision.verdict import decide
from rules.engine.executors.local import run_at_once
from rules.engine.queue import transitions
from rules.engine.results import approvals
from rules.models import Job, Mode, Review, Status

CHUNK = 200  # approvals a transaction


def recheck_approvals(only: Company | None = None) -> None:
    recheck(Review.objects.of_one_or_all(only))


def recheck(reviews: QuerySet[Review]) -> int:
    """Returns how many became void. While none does, this only reads."""
    waiting = reviews.filter(status=Review.Status.OPEN, expires_at__gt=timezone.now())
    pass_on_stranded(waiting)
    count = 0
    for chunk in in_chunks(waiting):
        if moot := dict(_moot(list(chunk.select_related("job__event")))):
            count += _take_back(moot)
    return count


def in_chunks(reviews: QuerySet[Review]) -> Iterator[QuerySet[Review]]:
    ids = list(reviews.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), CHUNK):
        yield reviews.filter(pk__in=ids[start : start + CHUNK])


def lock_open(reviews: QuerySet[Review]) -> list[Review]:
    """Those that are open, and stay so until this transaction ends; with jobs and rules.

    An approval changes only under its job's lock. Of two who want it, the second finds it closed.
    """
    reviews = reviews.filter(status=Review.Status.OPEN)
    waiting = Job.across_companies.filter(
        pk__in=reviews.values("job"), status=Status.WAITING_FOR_REVIEW
    )
    locked = waiting.select_for_update(no_key=True, of=["self"]).select_related("event")
    jobs = {job.pk: job for job in locked.order_by("pk")}
    attach_rules(list(jobs.values()))
    still_open = list(reviews.filter(job__in=jobs).order_by("pk"))
    for review in still_open:
        review.job = jobs[review.job_id]
    return still_open


def resume(reviews: Sequence[Review]) -> int:
    """Requeue the jobs of these approvals. Local ones run right after the commit."""
    jobs = [review.job for review in reviews]
    transaction.on_commit(partial(run_at_once, jobs))
    return transitions.resume(transitions.rows_of(jobs))


def _moot(reviews: list[Review]) -> Iterator[tuple[int, str]]:
    jobs, now = [review.job for review in reviews], timezone.now()
    attach_rules(jobs)
    facts = facts_of_jobs(jobs, now)
    for review, job in zip(reviews, jobs, strict=True):
        if job.rule.mode == Mode.PAUSED:
            job.rule.mode = Mode.REVIEW  # in memory: what would it do once it goes on?
        with job.company.locale():
            why = _objection(review, Situation(job.rule, job.event, facts[job.company_id], now))
        if why:
            yield review.pk, why


def _objection(review: Review, situation: Situation) -> str | None:
    match verdict := decide(situation):
        case Wait():
            return None
        case Proposal() if approval.fingerprint(situation.rule, verdict) == review.grounds:
            return None
        case Proposal():
            return _("The rule, or what it proposes, has changed.")
        case Skip() | Refusal():
            return verdict.message
        case _:
            return _("The rule no longer acts.")


@paced_transaction()
def _take_back(why: dict[int, str]) -> int:
    reviews = lock_open(Review.across_companies.filter(pk__in=why))
    approvals.void([(review, why[review.pk]) for review in reviews])
    return resume(reviews)
