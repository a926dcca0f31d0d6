"""What has come of a form's submissions, in a fixed number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass

from firmspace.companies.models import Company
from firmspace.crm.models import Contact, Deal
from firmspace.intake.models import Submission
from rules.inbox import deliveries
from rules.models import Job, Run
from rules.views.panels.events import jobs_by_event


@dataclass(frozen=True, slots=True)
class Sequel:
    submission: Submission
    delivery: Job | None  # of the mail that asks for confirmation
    jobs: list[Job]
    records: list[Contact | Deal]  # that its runs have found or created


def sequels(company: Company, submissions: Iterable[Submission]) -> list[Sequel]:
    submissions = list(submissions)
    heard = [each.event_id for each in submissions if each.event_id]
    jobs = jobs_by_event(company, heard)
    mails = deliveries.by_event(company, [each.mail_event_id for each in submissions])
    runs = list(
        Run.objects.of(company).filter(event__in=heard).only("event", "contact_id", "deal_id")
    )
    contacts = Contact.objects.of(company).in_bulk([run.contact_id for run in runs])
    deals = Deal.objects.of(company).in_bulk([run.deal_id for run in runs])

    def records_of(submission: Submission) -> list[Contact | Deal]:
        own = (run for run in runs if run.event_id == submission.event_id)
        found = (r for run in own for r in (contacts.get(run.contact_id), deals.get(run.deal_id)))
        return [record for record in dict.fromkeys(found) if record]

    return [
        Sequel(
            each, mails.get(each.mail_event_id), jobs.get(each.event_id or 0, []), records_of(each)
        )
        for each in submissions
    ]
