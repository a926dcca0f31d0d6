"""Ends the exchange with an auto-responder that does not say it is one."""

from collections.abc import Callable
from datetime import datetime, time

from django.utils.translation import gettext as _

from firmspace.assistant.tools.base import ChosenWrite
from firmspace.core.locks import lock_companies
from firmspace.events import catalogue
from rules.actions.base import Action
from rules.actions.outside.mail.barring import in_doubt
from rules.actions.tools.mail import SendEmailTool
from rules.actions.verdicts import Proposal, Skip
from rules.engine.decision.caps import went_to
from rules.models import Attempt, Consultation, Job, Status
from rules.triggers.base import first_type


def _has_answered(job: Job, recipient: str, now: datetime) -> bool:
    lock_companies([job.company_id])  # held until this answer is counted too
    answers = Attempt.objects.of(job.company).filter(
        went_to(recipient), sent_at__gte=midnight(job, now), job__rule=job.rule
    )
    return answers.exclude(outcome=Status.FAILED).exclude(job=job).exists()


def answered_today(
    job: Job,
    action: Action,
    proposal: Proposal,
    now: datetime,
    has_answered: Callable[[Job, str, datetime], bool] = _has_answered,
) -> Skip | None:
    """A rule answers each sender once a day. Telling a colleague of a mail is no answer."""
    if first_type(job.event) != catalogue.MESSAGE_RECEIVED.name or not action.is_mail:
        return None
    sender = job.event.data["message"]["sender"]
    answered = [address for address in proposal.everyone.split(", ") if address.lower() == sender]
    if not answered and proposal.values["message"]["contact_id"]:
        answered = [proposal.target]
    return _answered() if answered and has_answered(job, answered[0], now) else None


def ai_answered_today(job: Job, write: ChosenWrite, now: datetime) -> Skip | None:
    """The same for an AI step, whose mail goes out as the job of another rule."""
    if first_type(job.event) != catalogue.MESSAGE_RECEIVED.name or write.tool != SendEmailTool.name:
        return None
    if skip := in_doubt(job.event):
        return skip
    lock_companies([job.company_id])
    answers = Consultation.objects.of(job.company_id).filter(
        job__rule=job.rule,
        job__status=Status.SUCCEEDED,
        job__ended_at__gte=midnight(job, now),
        write__tool=write.tool,
        write__arguments__contact_id=write.arguments["contact_id"],
    )
    return _answered() if answers.exists() else None


def midnight(job: Job, now: datetime) -> datetime:
    return datetime.combine(job.company.day_of(now), time.min, job.company.zone)


def _answered() -> Skip:
    return Skip("answered_today", _("This rule has already answered this sender today."))
