"""Requested mail is the work of a built-in rule, and its jobs say how far it has come."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.events import catalogue
from firmspace.mail.requesting import Progress
from rules.actions.outside.deliver_mail import DeliverMail
from rules.engine.queue import transitions
from rules.engine.results import incidents
from rules.models import Job, Rule, Status

_ENDINGS: dict[str, Progress] = {
    Status.SUCCEEDED: Progress.SENT,
    Status.FAILED: Progress.FAILED,
    Status.SKIPPED: Progress.DROPPED,
    Status.CANCELLED: Progress.DROPPED,
}


def create_mail_rule(company: Company) -> Rule:
    with company.locale():
        return Rule.objects.create(
            company=company,
            name=_("Company mail"),
            trigger=catalogue.MAIL_REQUESTED.name,
            action=DeliverMail.name,
            built_in=True,
        )


class MailJobs:
    def progress(self, event_ids: Collection[int]) -> dict[int, Progress]:
        jobs = Job.across_companies.filter(event__in=event_ids).values_list("event", "status")
        return {event_id: _ENDINGS.get(status, Progress.UNDER_WAY) for event_id, status in jobs}

    def forget_failures(self, company_id: int, event_ids: Collection[int]) -> None:
        failed = Job.objects.of(company_id).filter(event__in=event_ids, status=Status.FAILED)
        # One that a person is retrying this instant will find its request withdrawn.
        if jobs := list(failed.select_for_update(no_key=True, skip_locked=True)):
            transitions.discard(transitions.rows_of(jobs))
            incidents.close_finished(company_id)
