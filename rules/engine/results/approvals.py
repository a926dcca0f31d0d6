"""Opens approvals for jobs that may not act without a yes, and voids those that are moot."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.core.text import one_line
from firmspace.crm.models import Notification
from firmspace.crm.services import notifications
from rules.engine.queue import transitions
from rules.models import Job, Review, Status


def ask(reviews: Sequence[Review]) -> None:
    """Stop the jobs, which were claimed together, and open their approvals."""
    transitions.await_approval([review.job for review in reviews])
    lock_companies(review.company_id for review in reviews)
    _void_approvals(reviews)
    _notify(reviews)
    Review.across_companies.bulk_create(reviews)


def _void_approvals(successors: Sequence[Review]) -> None:
    approvals = []
    for review in successors:
        if (earlier := review.earlier) and earlier.status == Review.Status.APPROVED:
            with review.company.locale():
                if earlier.fingerprint == review.fingerprint:
                    approvals.append((earlier, _("The e-mail became very late after the yes.")))
                else:
                    approvals.append((earlier, _("The proposal changed after the yes.")))
    void(approvals)


def _notify(reviews: Sequence[Review]) -> None:
    """Of many that wait for one rule and reason, only the first makes a notification."""
    waiting = Review.across_companies.filter(
        company__in={review.company_id for review in reviews}, status=Review.Status.OPEN
    )
    known = set(waiting.values_list("job__rule", "reason", "owner").distinct())
    drafts = []
    for review in reviews:
        key = review.job.rule_id, review.reason, review.owner_id
        earlier = review.earlier
        goes_on = earlier and not earlier.decided_at and earlier.opened_at == review.opened_at
        if key not in known and not goes_on:
            known.add(key)
            with review.company.locale():
                body = _("“%(rule)s” waits for your approval. %(reason)s")
                body %= {"rule": review.job.rule, "reason": review.why}
            notification = Notification(user=review.owner, body=body, link="/inbox/")
            drafts.append((Actor(review.company), notification))
    notifications.create_all(drafts)


def void(reviews: Sequence[tuple[Review, str]]) -> None:
    """Each with a sentence on why. The caller has locked their jobs."""
    for review, why in reviews:
        review.status, review.lapsed_at = Review.Status.VOID, timezone.now()
        review.void_because = one_line(why, 300)
    fields = ["status", "lapsed_at", "void_because"]
    Review.across_companies.bulk_update([review for review, _why in reviews], fields)


def void_open(jobs: QuerySet[Job], why: str = "") -> None:
    """Those of these jobs that have stopped waiting for an answer."""
    moot = jobs.exclude(status=Status.WAITING_FOR_REVIEW)
    reviews = Review.across_companies.filter(status=Review.Status.OPEN, job__in=moot)
    reviews.update(status=Review.Status.VOID, lapsed_at=timezone.now(), void_because=why)
