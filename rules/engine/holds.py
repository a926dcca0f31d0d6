"""Proposals that may not be carried out before a person has said yes to them.

A job that has once been held acts only on an approval, whatever becomes of the reason.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from django.db.models import Count, Q, QuerySet, prefetch_related_objects
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.core.text import one_line
from firmspace.crm.models import Notification
from firmspace.crm.services import notifications
from firmspace.events.snapshots import snapshot
from rules.actions.base import Action
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal
from rules.engine import transitions
from rules.engine.decide import decide
from rules.engine.timing import is_very_late
from rules.models import Attempt, Job, Mode, Review, Rule, Status

# What a yes covers, beside the proposal. Adding a name voids every approval that is waiting.
_COVERED = (
    *("trigger", "trigger_params", "follows_id", "stage_id"),
    *("action", "params", "message", "built_in", "archived_at"),
)


def fingerprint(rule: Rule, proposal: Proposal) -> str:
    definition = snapshot(rule, _COVERED)
    return sha256(json.dumps([definition, asdict(proposal)], sort_keys=True).encode()).hexdigest()


def attach_reviews(jobs: Sequence[Job]) -> None:
    """Spares a batch a query for each job. Jobs on their first attempt need none at all."""
    prefetch_related_objects([job for job in jobs if job.attempts > 1], "reviews")


def _last_review(job: Job) -> Review | None:
    reviews = job.reviews.all() if job.attempts > 1 else ()
    return max(reviews, key=lambda review: review.pk, default=None)


def reason_to_hold(
    job: Job, action: Action, proposal: Proposal, now: datetime, *, caps: bool = True
) -> Review.Reason | None:
    """An approval of this very proposal lets it pass, unless a mail is very late since then.

    Without `caps`, which count what has just been sent, this takes no lock and counts nothing.
    """
    rule, last = job.rule, _last_review(job)
    is_mail = action.mails(proposal)

    def is_late(since: datetime) -> bool:
        since = max(since, job.postponed_to or since)
        return is_mail and is_very_late(rule, since, now, job.company)

    if last and last.decided_at and _approves(last, rule, proposal):
        return Review.Reason.LATE if is_late(last.decided_at) else None
    if rule.mode == Mode.REVIEW and _lot_of(job) < rule.review_percent:
        return Review.Reason.REVIEW_MODE if rule.review_percent == 100 else Review.Reason.SPOT_CHECK
    if is_late(job.due_at):
        return Review.Reason.LATE
    if caps and is_mail and proposal.capped and (cap := _cap_reached(job, proposal, now)):
        return cap
    return Review.Reason.ASKED_BEFORE if last else None


def as_approved(job: Job, proposal: Proposal) -> Proposal:
    """What to carry out once nothing holds it: an approver's edit takes the place of the text."""
    last = _last_review(job)
    is_edited = last and last.edit and _approves(last, job.rule, proposal)
    return replace(proposal, **last.edit) if last and is_edited else proposal


def _approves(review: Review, rule: Rule, proposal: Proposal) -> bool:
    is_approved = review.status == Review.Status.APPROVED
    return is_approved and review.fingerprint == fingerprint(rule, proposal)


def _lot_of(job: Job) -> int:
    """From 0 to 99, and the same on every try, so that no retry slips past a spot check."""
    return int(sha256(f"{job.event.trace_id} {job.pk}".encode()).hexdigest(), 16) % 100


def _cap_reached(job: Job, proposal: Proposal, now: datetime) -> Review.Reason | None:
    company = job.company
    lock_companies([company.pk])  # held until this mail is counted too
    calls = Attempt.objects.of(company).filter(capped=True, sent_at__gt=now - timedelta(days=1))
    sent = calls.exclude(outcome=Status.FAILED).aggregate(
        by_rule=Count("pk", filter=Q(job__rule=job.rule, sent_at__gt=now - timedelta(hours=1))),
        to_recipient=Count("pk", filter=Q(recipient__iexact=proposal.target)),
    )
    if sent["by_rule"] >= company.hourly_mails_per_rule:
        return Review.Reason.RULE_CAP
    if sent["to_recipient"] >= company.daily_mails_per_recipient:
        return Review.Reason.RECIPIENT_CAP
    return None


def hold(job: Job, situation: Situation, proposal: Proposal, reason: Review.Reason) -> None:
    """Stop one claimed job."""
    ask([question(job, situation, proposal, reason)])


def question(job: Job, situation: Situation, proposal: Proposal, reason: Review.Reason) -> Review:
    """The review to open, not yet stored."""
    rule, now, earlier, verdict = job.rule, situation.now, _last_review(job), decide(situation)
    review = Review(
        company=job.company,
        job=job,
        reason=reason,
        action=rule.action,
        rule_version=rule.version,
        proposal=asdict(proposal),
        data=_data_behind(situation),
        fingerprint=fingerprint(rule, proposal),
        grounds=fingerprint(rule, verdict if isinstance(verdict, Proposal) else proposal),
        earlier=earlier,
        opened_at=now,
        expires_at=now + timedelta(hours=job.company.review_expiry_hours),
    )
    responsible = earlier.owner_id if earlier else None
    review.owner = situation.facts.team.first_with(rule.review_role, responsible, rule.owner_id)
    if earlier and earlier.fingerprint == review.fingerprint:
        review.edit = earlier.edit
    if earlier and not earlier.decided_at and earlier.expires_at > now:
        # Still the same unanswered question: a text that keeps changing must not stop its timers.
        review.opened_at, review.expires_at = earlier.opened_at, earlier.expires_at
        review.last_notice = earlier.last_notice
    return review


def _data_behind(situation: Situation) -> dict[str, Any]:
    """What the event froze, and the constants and variables that the rule names."""
    rule, values = situation.rule, situation.text_values()
    live = _flat({group: values[group] for group in ("constants", "variables")})
    named = {path: value for path, value in live if path in f"{rule.message} {rule.params}"}
    return dict(_flat(situation.event.data)) | named


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif value not in (None, ""):
            yield f"{prefix}{name}", value


def ask(reviews: Sequence[Review]) -> None:
    """Stop the jobs, which were claimed together, and open their reviews."""
    transitions.await_review([review.job for review in reviews])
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
                body %= {"rule": review.job.rule, "reason": review.get_reason_display()}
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


def void_reviews(jobs: QuerySet[Job]) -> None:
    """Those of these jobs that have stopped waiting for an answer."""
    moot = jobs.exclude(status=Status.WAITING_FOR_REVIEW)
    reviews = Review.across_companies.filter(status=Review.Status.OPEN, job__in=moot)
    reviews.update(status=Review.Status.VOID, lapsed_at=timezone.now())
