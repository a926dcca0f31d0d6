"""Keeps approvals from being forgotten: a reminder, the deputy, the owner, and then expiry.

A notice is marked on its approvals in the transaction that makes it, and so goes out once.
"""

from datetime import datetime, timedelta
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _, ngettext

from firmspace.companies.models import Company, User
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies, paced_transaction
from firmspace.crm.services import notifications
from rules.approvals.answering import end_unapproved
from rules.approvals.recheck import in_chunks, lock_open
from rules.models import Review, Rule

Notice = Review.Notice


def remind_and_expire(only: Company | None = None) -> None:
    waiting = Review.across_companies.filter(status=Review.Status.OPEN)
    companies = Company.objects.filter(pk__in=waiting.values("company")).order_by("pk")
    for company in companies.filter(pk=only.pk) if only else companies:
        now, reviews = timezone.now(), waiting.filter(company=company)
        expire_overdue(company)
        with company.locale():
            due = reviews.filter(reduce(or_, (_due(company, n, now) for n in _waits(company))))
            for rule_id, owner_id in set(due.values_list("job__rule", "owner")):
                _chase(company, reviews.filter(job__rule=rule_id, owner=owner_id), now)


def expire_overdue(company: Company) -> None:
    reviews = Review.objects.of(company).filter(status=Review.Status.OPEN)
    with company.locale():
        for chunk in in_chunks(reviews.filter(expires_at__lte=timezone.now())):
            _expire(company, chunk)


def _waits(company: Company) -> dict[Review.Notice, timedelta]:
    return {
        Notice.REMINDER: timedelta(hours=company.review_reminder_hours),
        Notice.DEPUTY: timedelta(hours=company.review_deputy_hours),
        Notice.OWNER: timedelta(hours=company.review_owner_hours),
    }


def _quiet_time(company: Company) -> timedelta:
    """A bulk move's approvals open minutes or hours apart. One notice covers all in this span."""
    return _waits(company)[Notice.REMINDER] / 2


def _due(company: Company, notice: Review.Notice, at: datetime) -> Q:
    return Q(last_notice__lt=notice, opened_at__lte=at - _waits(company)[notice])


@paced_transaction()
def _chase(company: Company, alike: QuerySet[Review], now: datetime) -> None:
    """For approvals of one rule and person. After downtime, each person hears only the latest."""
    reviews = lock_open(alike)
    if not reviews:
        return
    locked = alike.filter(pk__lte=reviews[-1].pk)
    rule, team, bodies = reviews[0].job.rule, Team.of(company), {}
    responsible = team.first_with(rule.review_role, reviews[0].owner_id)
    deputy = team.first_with(rule.review_role, team.members[responsible.pk].deputy_id)
    people = {Notice.REMINDER: responsible, Notice.DEPUTY: deputy, Notice.OWNER: team.owner}
    for notice, person in people.items():
        if locked.filter(_due(company, notice, now)).exists():
            covered = locked.filter(_due(company, notice, now + _quiet_time(company)))
            count = covered.update(last_notice=notice)
            bodies[person] = _reminder(rule, count, None if person == responsible else responsible)
    for person, body in bodies.items():
        notifications.create(Actor(company), user=person, body=body, link="/inbox/")


def _reminder(rule: Rule, count: int, silent: User | None) -> str:
    if silent:
        text = ngettext(
            "%(name)s has not answered %(count)d approval for “%(rule)s”. Please decide it.",
            "%(name)s has not answered %(count)d approvals for “%(rule)s”. Please decide them.",
            count,
        )
    else:
        text = ngettext(
            "Reminder: %(count)d job of “%(rule)s” still waits for your approval.",
            "Reminder: %(count)d jobs of “%(rule)s” still wait for your approval.",
            count,
        )
    return text % {"name": silent, "count": count, "rule": rule}


@paced_transaction()
def _expire(company: Company, overdue: QuerySet[Review]) -> None:
    """Each gets a journal line. Its person is told too, unless they have just been."""
    reviews, now = lock_open(overdue), timezone.now()
    lock_companies([company.pk])
    own = Review.objects.of(company)
    own.filter(pk__in=[r.pk for r in reviews]).update(status=Review.Status.EXPIRED, lapsed_at=now)
    message = _("Nobody approved this in time, so it was not done.")
    end_unapproved(reviews, "review_expired", message)

    team, untold = Team.of(company), {(r.job.rule_id, r.owner_id): r for r in reviews}
    told = own.filter(last_notice=Notice.EXPIRY, lapsed_at__gt=now - _quiet_time(company))
    for key in told.values_list("job__rule", "owner"):
        untold.pop(key, None)
    for review in untold.values():
        own.filter(pk=review.pk).update(last_notice=Notice.EXPIRY)
        body = _("Approvals for “%(rule)s” have expired unanswered. Their jobs are cancelled.")
        body %= {"rule": review.job.rule}
        person = team.first_of(review.owner_id)
        notifications.create(Actor(company), user=person, body=body, link="/journal/")
