"""Ends the exchange with an auto-responder that does not say it is one."""

from datetime import datetime, time

from django.utils.translation import gettext as _

from firmspace.assistant.tools.base import ChosenWrite
from firmspace.core.locks import lock_companies
from firmspace.events import catalogue
from rules.actions.base import Action
from rules.actions.tools.mail import SendEmailTool
from rules.actions.verdicts import Proposal, Skip
from rules.models import Attempt, Consultation, Job, Status
from rules.triggers.base import first_type


def answered_today(job: Job, action: Action, proposal: Proposal, now: datetime) -> Skip | None:
    """A rule answers each sender once a day. Telling a colleague of a mail is no answer."""
    if first_type(job.event) != catalogue.MESSAGE_RECEIVED.name or not action.is_mail:
        return None
    to_sender = proposal.target.lower() == job.event.data["message"]["sender"]
    if not (to_sender or proposal.values["message"]["contact_id"]):
        return None
    company = job.company
    lock_companies([company.pk])  # held until this answer is counted too
    answers = Attempt.objects.of(company).filter(
        sent_at__gte=_midnight(job, now), job__rule=job.rule, recipient__iexact=proposal.target
    )
    if answers.exclude(outcome=Status.FAILED).exclude(job=job).exists():
        return _answered()
    return None


def ai_answered_today(job: Job, write: ChosenWrite, now: datetime) -> Skip | None:
    """The same for an AI step, whose mail goes out as the job of another rule."""
    if first_type(job.event) != catalogue.MESSAGE_RECEIVED.name or write.tool != SendEmailTool.name:
        return None
    lock_companies([job.company_id])
    answers = Consultation.objects.of(job.company_id).filter(
        job__rule=job.rule,
        job__status=Status.SUCCEEDED,
        job__ended_at__gte=_midnight(job, now),
        write__tool=write.tool,
        write__arguments__contact_id=write.arguments["contact_id"],
    )
    return _answered() if answers.exists() else None


def _midnight(job: Job, now: datetime) -> datetime:
    return datetime.combine(job.company.day_of(now), time.min, job.company.zone)


def _answered() -> Skip:
    return Skip("answered_today", _("This rule has already answered this sender today."))
