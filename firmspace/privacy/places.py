"""Where text about a person can be, and what erasing does there. A test keeps it complete."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Q, QuerySet

from firmspace.privacy.subject import Subject


def _record(kind: str) -> Callable[[Subject], Q]:
    return lambda subject: Q(pk__in=subject.records[kind])


def _of_job(subject: Subject) -> Q:
    return Q(job_id__in=subject.jobs.values("pk"))


def _activity(kind: str) -> Callable[[Subject], Q]:
    return lambda subject: _record(kind)(subject) | _of_job(subject)


def _changes(subject: Subject) -> Q:
    records = (Q(record_type=kind, record_id__in=ids) for kind, ids in subject.records.items())
    return Q(*records, _of_job(subject), _connector=Q.OR)


@dataclass(frozen=True, slots=True)
class Place:
    """In all rows, what identifies the person is replaced in the `searched` and `wiped` fields.

    In `their` rows, the `wiped` fields lose everything, and the others parts of names as well.
    """

    label: str
    searched: str = ""
    wiped: str = ""
    their: Callable[[Subject], Q] = lambda _subject: Q(pk__in=[])

    @property
    def model(self) -> Any:
        return apps.get_model(self.label)

    @property
    def fields(self) -> list[str]:
        return f"{self.searched} {self.wiped}".split()

    def rows_about(self, subject: Subject) -> QuerySet[Any]:
        return subject.rows(self.model).filter(self.their(subject)).order_by("pk")


PLACES = [
    Place(
        "crm.Contact",
        wiped="name salutation first_name last_name organisation email phone address "
        "external_id custom",
        their=_record("contact"),
    ),
    Place("crm.Deal", "title external_id custom", their=_record("deal")),
    Place("crm.Note", wiped="body", their=_activity("note")),
    Place("crm.Task", "title", "details", _activity("task")),
    Place("crm.Notification", wiped="body", their=_of_job),
    Place(
        "mail.Message",
        wiped="sender sender_name recipient subject body message_id note",
        their=_activity("message"),
    ),
    Place("mail.MailRequest", "details", "subject body", lambda s: Q(contact=s.pk)),
    Place("billing.Document", "customer_name letterhead lines note", their=_record("document")),
    Place(
        "billing.RecurringInvoice", "customer_name lines note", their=_record("recurringinvoice")
    ),
    Place("journal.Line", "deal_title", "message", _of_job),
    Place("rules.Attempt", "reference proposal", "message recipient", _of_job),
    Place("rules.Review", "proposal", "edit data note void_because", _of_job),
    Place("rules.Consultation", wiped="tool_calls write", their=_of_job),
    Place("rules.Intervention", wiped="note", their=_of_job),
    Place("rules.Incident", "message", their=lambda s: Q(pk__in=s.jobs.values("incident"))),
    Place("rules.Rule", "name conditions params message"),
    Place("rules.RuleVersion", "definition"),
    Place("assistant.Turn", "question answer tool_calls write draft"),
    Place("companies.Variable", "value"),
    Place("companies.Constant", "value"),
    Place("outbound.Dependency", "message"),
    Place("mail.Cursor", "failure"),
    Place("site.DailyRun", "results"),
    Place("events.OnceKey", "key"),
    # Last, because the places above find their rows through these.
    Place("events.Change", "before after", their=_changes),
    Place("events.Event", "data", their=lambda s: Q(pk__in=s.events.values("pk"))),
]
