from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _, pgettext_lazy

from firmspace.billing.lines import ZERO
from firmspace.billing.models.tax import WithTaxReason
from firmspace.core.columns import MoneyField
from firmspace.core.money import USUAL_DECIMALS, with_decimals
from firmspace.core.scoping import CompanyOwned
from firmspace.crm.models.contact import contact_link
from firmspace.crm.models.deal import deal_link

# A mistyped year is refused, and adding a term to a day cannot overflow.
PLAUSIBLE_DAY = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2200, 1, 1))]
DAY_FIELDS = ("issue_date", "due_date", "service_date", "service_end")


def optional_day(label: Any) -> "models.DateField[date | None, date | None]":
    return models.DateField(label, null=True, blank=True, validators=PLAUSIBLE_DAY)


def decimals_in(letterhead: Mapping[str, Any]) -> int:
    """One that names none is from 0.1.0, which rounded every currency to two."""
    return int(letterhead.get("decimals", USUAL_DECIMALS))


class Kind(models.TextChoices):
    QUOTE = "quote", _("Quote")
    ORDER = "order", _("Order")
    CONTRACT = "contract", _("Contract")
    INVOICE = "invoice", _("Invoice")
    CANCELLATION = "cancellation", pgettext_lazy("kind of document", "Cancellation")


# A cancellation is not written by anyone: cancelling an invoice makes it.
WRITTEN_KINDS = [(kind.value, kind.label) for kind in Kind if kind != Kind.CANCELLATION]
BILLS = (Kind.INVOICE, Kind.CANCELLATION)  # the tax law is about these, and they share one range


class DocumentStatus(models.TextChoices):
    DRAFT = "draft", _("Draft")
    SENT = "sent", _("Sent")
    ACCEPTED = "accepted", _("Accepted")
    SIGNED = "signed", _("Signed")
    OVERDUE = "overdue", _("Overdue")
    PAID = "paid", _("Paid")
    CANCELLED = "cancelled", pgettext_lazy("document", "Cancelled")


_HAS_LEFT = ~Q(status=DocumentStatus.DRAFT) | Q(paid__gt=0)
ISSUED_INVOICE = Q(_HAS_LEFT, kind=Kind.INVOICE) | Q(kind=Kind.CANCELLATION)


class Document(CompanyOwned, WithTaxReason):
    """A quote, order, contract, invoice or cancellation. It outlives its contact and its deal."""

    kind = models.CharField(_("kind"), max_length=12, choices=Kind)
    number = models.CharField(_("number"), max_length=50)
    status = models.CharField(
        _("status"), max_length=10, choices=DocumentStatus, default=DocumentStatus.DRAFT
    )
    # Another system has numbered and issued it; it is here for reminders and rules.
    registered = models.BooleanField(default=False)
    contact = contact_link(_("customer"), models.SET_NULL, "documents", blank=False)
    deal = deal_link(models.SET_NULL, "documents")
    # The quote, order or contract that this invoice bills.
    source = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="invoices"
    )
    # The quote from which this order or contract was drafted.
    origin = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="+")
    cancels = models.OneToOneField(
        "self", models.SET_NULL, null=True, editable=False, related_name="cancellation"
    )
    recurring_invoice_id = models.BigIntegerField(null=True, editable=False)
    customer_name = models.CharField(_("customer"), max_length=300, blank=True)
    # Both parties' details and the currency, as they were when it was issued.
    letterhead = models.JSONField(default=dict, blank=True)

    issue_date = models.DateField(_("date"), validators=PLAUSIBLE_DAY)
    due_date = optional_day(_("due"))
    service_date = optional_day(_("service date"))
    service_end = optional_day(_("service until"))
    lines = models.JSONField(_("lines"), default=list)
    note = models.TextField(_("closing text"), max_length=20_000, blank=True)
    total = MoneyField(_("total"), default=ZERO)
    paid = MoneyField(_("paid"), default=ZERO)

    sent_at = models.DateTimeField(_("sent"), null=True, blank=True)
    reminder_level = models.PositiveSmallIntegerField(default=0)  # the highest one asked for
    reminded_on = models.DateField(null=True, blank=True)  # the gap to the next level starts here

    class Meta:
        verbose_name = _("document")
        verbose_name_plural = _("documents")
        constraints = [
            models.UniqueConstraint(fields=["company", "kind", "number"], name="document_number"),
            # The total of a cancellation is negative.
            models.CheckConstraint(
                condition=Q(paid__lte=F("total")) | Q(kind=Kind.CANCELLATION, paid=0),
                name="never_overpaid",
            ),
        ]
        indexes = [models.Index(fields=["company", "status", "id"], name="documents_by_status")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.number}"

    def get_absolute_url(self) -> str:
        return f"/documents/{self.pk}/"

    def standing_invoices(self) -> list["Document"]:
        """Those that bill it and are not cancelled, oldest first."""
        invoices = [] if self.is_invoice else self.invoices.all()
        return sorted((i for i in invoices if not i.is_cancelled), key=lambda i: i.pk)

    @property
    def sale_id(self) -> int:
        """The same for a quote and all that was drafted from it, which are billed only once."""
        return self.origin_id or self.pk

    def origin_of_a_copy(self, kind: str) -> int | None:
        """A copy of the same kind is for other work."""
        if kind == self.kind or kind not in (Kind.ORDER, Kind.CONTRACT):
            return None
        return self.pk if self.kind == Kind.QUOTE else self.origin_id

    @property
    def is_invoice(self) -> bool:
        return self.kind == Kind.INVOICE

    @property
    def is_cancellation(self) -> bool:
        return self.kind == Kind.CANCELLATION

    @property
    def currency(self) -> str:
        return str(self.letterhead.get("currency") or self.company.currency)

    @property
    def decimals(self) -> int:
        return decimals_in(self.letterhead)

    @property
    def balance(self) -> Decimal:
        is_void = self.is_cancelled or self.is_cancellation
        return ZERO if is_void else with_decimals(self.total - self.paid)

    @property
    def is_cancelled(self) -> bool:
        return self.status == DocumentStatus.CANCELLED

    @property
    def is_revised(self) -> bool:
        """The customer has an earlier version."""
        return self.status == DocumentStatus.DRAFT and self.sent_at is not None

    @property
    def is_sent(self) -> bool:
        """As it reads now."""
        return self.sent_at is not None and not self.is_revised

    @property
    def is_issued(self) -> bool:
        """From here on it keeps its letterhead."""
        return self.status != DocumentStatus.DRAFT or self.paid > 0 or self.is_cancellation

    @property
    def is_editable(self) -> bool:
        return not self.is_issued or (self.status == DocumentStatus.SENT and self.kind not in BILLS)


class Payment(CompanyOwned):
    document = models.ForeignKey(Document, models.CASCADE, related_name="payments")
    amount = MoneyField(
        _("amount"), validators=[MinValueValidator(Decimal("0.001"), _("Enter an amount above 0."))]
    )
    paid_on = models.DateField(_("received on"), validators=PLAUSIBLE_DAY)

    class Meta:
        verbose_name = _("payment")
        verbose_name_plural = _("payments")

    @property
    def decimals(self) -> int:
        return self.document.decimals
