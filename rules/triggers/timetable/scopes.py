"""The records that a timetable can go over. Each scope says which, in SQL and of one record."""

from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from firmspace.billing.models import Document, DocumentStatus, Kind
from firmspace.crm.models import Contact, Deal, Stage, Task
from rules.actions.base import Text
from rules.models import Rule
from rules.triggers.dates.timer import FINISHED, is_finished

MOST_RECORDS = 100_000

_ISSUED = (DocumentStatus.SENT, DocumentStatus.OVERDUE)


class Particulars(NamedTuple):
    """What a digest says of a record, beside its name and its customer."""

    day: date | None = None
    amount: Decimal | None = None
    currency: str = ""  # if it need not be the company's


class RecordScope:
    model: ClassVar[Any]
    like: ClassVar[str]  # the trigger whose placeholders its records fill
    each: ClassVar[Text]
    listed: ClassVar[Text]
    left: ClassVar[Text] = ""  # why a record is no longer in it
    deal: ClassVar[str] = "deal"  # the way to a record's deal; empty if it has none
    owner: ClassVar[str] = ""  # and to the person whose digest lists it
    in_any_stage: ClassVar[Q] = Q()
    described_with: ClassVar[tuple[str, ...]] = ("deal__stage", "deal__owner", "deal__contact")

    def rows(self, rule: Rule) -> QuerySet[Any]:
        """Newest first, so that a round never meets a record that its own jobs have created."""
        rows: QuerySet[Any] = self.model.objects.of(rule.company_id)
        return rows.filter(self.wanted(rule)).order_by("-pk")

    def wanted(self, rule: Rule) -> Q:
        return self.in_any_stage & (Q(deal__stage=rule.stage_id) if rule.stage_id else Q())

    def holds(self, rule: Rule, record: Any, stage: Stage | None) -> bool:
        """Apart from the rule's stage, which is checked as for any rule."""
        return not is_finished(rule, record, stage)

    def owner_id(self, record: Any, deal: Deal | None) -> int | None:
        return deal.owner_id if deal else None

    def particulars(self, record: Any) -> Particulars:
        return Particulars()


class OpenDeals(RecordScope):
    model, like, left = Deal, "deal.created", FINISHED["deal"]
    deal, owner, described_with = "pk", "owner", ("stage", "owner", "contact")
    each = _("for each open deal")
    listed = _("a digest of open deals for each owner")

    def wanted(self, rule: Rule) -> Q:
        return Q(stage=rule.stage_id) if rule.stage_id else Q(stage__kind=Stage.Kind.OPEN)

    def particulars(self, record: Deal) -> Particulars:
        amount = record.foreign_amount if record.foreign_currency else record.amount
        return Particulars(record.close_date, amount, record.foreign_currency)


class OpenTasks(RecordScope):
    model, like, left, owner = Task, "task.created", FINISHED["task"], "assignee"
    in_any_stage = Q(done=False)
    each = _("for each open task")
    listed = _("a digest of open tasks for each assignee")

    def owner_id(self, record: Task, deal: Deal | None) -> int | None:
        return record.assignee_id

    def particulars(self, record: Task) -> Particulars:
        return Particulars(record.due_date)


class UnpaidInvoices(RecordScope):
    model, like, owner = Document, "invoice.sent", "deal__owner"
    described_with = (*RecordScope.described_with, "contact")
    in_any_stage = Q(kind=Kind.INVOICE, status__in=_ISSUED, paid__lt=F("total"))
    each = _("for each unpaid invoice")
    listed = _("a digest of unpaid invoices for each owner")
    left = _("This is not an invoice that has been sent and is unpaid.")

    def holds(self, rule: Rule, record: Document, stage: Stage | None) -> bool:
        return record.is_invoice and record.status in _ISSUED and record.paid < record.total

    def particulars(self, record: Document) -> Particulars:
        return Particulars(record.due_date, record.balance, record.letterhead.get("currency", ""))


class AllContacts(RecordScope):
    model, like, deal, described_with = Contact, "contact.created", "", ("company",)
    each = _("for each contact")
    listed = _("a digest of contacts for the company's owner")


SCOPES: dict[str, RecordScope] = {
    "deals": OpenDeals(),
    "tasks": OpenTasks(),
    "invoices": UnpaidInvoices(),
    "contacts": AllContacts(),
}


def scope_of(rule: Rule) -> RecordScope:
    return SCOPES[rule.trigger_params["over"]]


def has_too_many(rule: Rule) -> bool:
    return scope_of(rule).rows(rule).order_by()[MOST_RECORDS:].exists()


def too_many() -> str:
    message = _("A schedule can go over %(limit)d records at most, and there are more.")
    return message % {"limit": MOST_RECORDS}
