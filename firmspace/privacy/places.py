"""Where text about a person can be, and what erasing does there. A test keeps it complete."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Exists, OuterRef, Q, QuerySet

from firmspace.billing.models import ISSUED_INVOICE, Document
from firmspace.crm.models import Deal
from firmspace.privacy.holders import (
    JOBS_OF,
    RecordRef,
    itself,
    nobody,
    of_change,
    of_event,
    of_job,
    of_line,
)
from firmspace.privacy.person.subject import Subject
from rules.models import Job


def _of_their_jobs(subject: Subject) -> Q:
    return Q(job_id__in=subject.jobs.values("pk"))


def _lines(subject: Subject) -> Q:
    return _of_their_jobs(subject) | Q(pk__in=subject.lines_without_a_job)


def _notifications(subject: Subject) -> Q:
    """They outlast their jobs, and then only their link says what they were about."""
    links = [Deal(pk=pk).get_absolute_url() for pk in subject.records["deal"]]
    has_a_job = Exists(subject.rows(Job).filter(pk=OuterRef("job_id")))
    return _of_their_jobs(subject) | Q(~has_a_job, link__in=links)


def _runs(subject: Subject) -> Q:
    return Q(pk__in=subject.run_ids)


def _samples(subject: Subject) -> Q:
    return Q(contact_id=subject.pk) | Q(deal_id__in=subject.records["deal"])


def _changes(subject: Subject) -> Q:
    records = (Q(record_type=kind, record_id__in=ids) for kind, ids in subject.records.items())
    return Q(*records, _of_their_jobs(subject), _connector=Q.OR)


def _links(subject: Subject) -> Q:
    records = (Q(kind=kind, record_id__in=ids) for kind, ids in subject.records.items())
    return Q(*records, _connector=Q.OR)


@dataclass(frozen=True, slots=True)
class Place:
    """In `their` rows, the `wiped` fields lose everything, and the `searched` ones each name.

    Another row may only happen to spell the person. If it has a `holder`, someone must decide.
    """

    label: str
    searched: str = ""
    wiped: str = ""
    their: Callable[[Subject], Q] = lambda _subject: Q(pk__in=[])
    holder: Callable[[Any], RecordRef | None] = nobody

    @property
    def model(self) -> Any:
        return apps.get_model(self.label)

    @property
    def fields(self) -> list[str]:
        return f"{self.searched} {self.wiped}".split()

    def rows_about(self, subject: Subject) -> QuerySet[Any]:
        return subject.rows(self.model).filter(self.their(subject)).order_by("pk")

    def texts(self, row: Any) -> dict[str, Any]:
        return {name: getattr(row, name) for name in self.fields}

    def rows_naming(self, subject: Subject) -> Iterator[tuple[Any, RecordRef | None]]:
        """Those that are not theirs. An issued invoice is left out, since it must not change."""
        theirs = set(self.rows_about(subject).values_list("pk", flat=True))
        for row in subject.rows(self.model).order_by("pk").iterator():
            texts = list(self.texts(row).values())
            if row.pk not in theirs and subject.in_other_records.occurs_in(texts):
                holder = self.holder(row)
                if not (holder and _is_issued_invoice(subject, holder)):
                    yield row, holder


def _is_issued_invoice(subject: Subject, holder: RecordRef) -> bool:
    invoice = subject.rows(Document).filter(ISSUED_INVOICE, pk=holder.id)
    return holder.kind == "document" and invoice.exists()


def _records(label: str, searched: str = "", wiped: str = "") -> Place:
    """Of a model whose rows people see and edit."""
    kind = label.partition(".")[2].lower()
    return Place(label, searched, wiped, lambda s: Q(pk__in=s.records.get(kind, ())), itself)


def _left_by_jobs(label: str, searched: str = "", wiped: str = "") -> Place:
    return Place(label, searched, wiped, _of_their_jobs, of_job)


PLACES = [
    _records(
        "crm.Contact",
        wiped="name salutation first_name last_name organisation email phone address "
        "vat_id external_id custom",
    ),
    _records("crm.Deal", "title external_id custom"),
    _records("crm.Note", wiped="body"),
    _records("crm.Task", "title", "details"),
    Place("crm.Notification", "", "body", _notifications, of_job),
    _records(
        "mail.Message",
        wiped="sender sender_name recipient subject body message_id references attached note",
    ),
    Place("mail.Bounce", "", "address reason", lambda s: Q(message__in=s.records["message"])),
    # Erasing hashes the address afterwards. Scrubbing it would lift the suppression.
    Place("mail.Suppression", "", "note lifted_because", lambda s: Q(email__in=s.own_addresses)),
    Place(
        "mail.MailRequest",
        "details",
        "subject body",
        lambda subject: Q(contact=subject.pk),
        lambda request: request.contact_id and RecordRef(f"{JOBS_OF}contact", request.contact_id),
    ),
    _records("intake.Submission", wiped="email answers consent"),
    _records("billing.Document", "customer_name letterhead lines note tax_note"),
    _records("billing.RecurringInvoice", "customer_name lines note tax_note"),
    Place("journal.Line", "deal_title", "message", _lines, of_line),
    _left_by_jobs("rules.Attempt", "reference proposal", "message recipient"),
    _left_by_jobs("rules.Review", "proposal", "edit data note void_because"),
    _left_by_jobs("rules.Consultation", wiped="tool_calls write"),
    _left_by_jobs("rules.Intervention", wiped="note"),
    Place("rules.Run", "", "outputs reason", _runs, lambda run: of_event(run.event)),
    Place("rules.Sample", "", "output", _samples),
    Place("rules.Incident", "message", their=lambda s: Q(pk__in=s.jobs.values("incident"))),
    _records("rules.Rule", "name trigger_params conditions params message"),
    Place("rules.RuleVersion", "definition", holder=lambda row: RecordRef("rule", row.rule_id)),
    Place("assistant.Turn", "question answer tool_calls write draft"),
    Place("companies.Variable", "", "value", lambda s: Q(value__in=s.variable_values), itself),
    _records("companies.Constant", "value"),
    Place("outbound.Dependency", "message"),
    Place("mail.Cursor", "failure"),
    Place("connectors.Link", "seen sent problem", their=_links),
    Place("connectors.SyncState", "errors"),
    Place("site.DailyRun", "results"),
    Place("events.OnceKey", "key"),
    # Last, because the places above find their rows through these.
    Place("events.Change", "before after", "", _changes, of_change),
    Place("events.Event", "data", "", lambda s: Q(pk__in=s.events.values("pk")), of_event),
]
