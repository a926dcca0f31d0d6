"""The company's caps on mail: so many an hour from one rule, so many a day to one recipient."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Count, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.db.models.lookups import IContains

from firmspace.companies.models import Company
from firmspace.core.locks import lock_companies
from rules.models import Attempt, Job, Review, Status

RULE_SPAN, RECIPIENT_SPAN = timedelta(hours=1), timedelta(days=1)

# How many mails went from the job's rule, and to the recipient who got most, within the spans.
# The recipients are as in `Proposal.everyone`.
MailCount = Callable[[Job, str, datetime], tuple[int, int]]


def cap_reached(company: Company, by_rule: int, to_recipient: int) -> Review.Reason | None:
    if by_rule >= company.hourly_mails_per_rule:
        return Review.Reason.RULE_CAP
    if to_recipient >= company.daily_mails_per_recipient:
        return Review.Reason.RECIPIENT_CAP
    return None


def counted_mail(company: Company, now: datetime) -> QuerySet[Attempt]:
    calls = Attempt.objects.of(company).filter(capped=True, sent_at__gt=now - RECIPIENT_SPAN)
    return calls.exclude(outcome=Status.FAILED)


def went_to(address: str) -> Q:
    """Of attempts, whose `recipient` lists all who got the mail."""
    listed = Concat(Value(", "), "recipient", Value(", "), output_field=TextField())
    return Q(IContains(listed, f", {address}, "))


def count_sent(job: Job, recipients: str, now: datetime) -> tuple[int, int]:
    lock_companies([job.company.pk])  # held until this mail is counted too
    sent = counted_mail(job.company, now).aggregate(
        by_rule=Count("pk", filter=Q(job__rule=job.rule, sent_at__gt=now - RULE_SPAN)),
        **{f"to_{n}": Count("pk", filter=went_to(a)) for n, a in enumerate(recipients.split(", "))},
    )
    return sent.pop("by_rule"), max(sent.values())
