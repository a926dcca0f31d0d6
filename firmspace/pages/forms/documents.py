from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.forms.models import model_to_dict
from django.utils.translation import gettext_lazy as _

from firmspace.billing.invoicing.forms import check_tax, explain_tax
from firmspace.billing.models import (
    TAX_FIELDS,
    WRITTEN_KINDS,
    BillingDetails,
    Document,
    Kind,
    Payment,
)
from firmspace.billing.services import documents, payments
from firmspace.billing.services.sales import invoices_by_sale, lock_invoicing
from firmspace.billing.widgets import LinesField
from firmspace.companies.models import Company
from firmspace.core import formats
from firmspace.core.ids import as_id
from firmspace.core.validation import refusal
from firmspace.crm.models import Deal
from firmspace.pages.forms.records import ContactPicker, contact_choices
from firmspace.web.access import MemberRequest
from firmspace.web.forms import RecordForm

DEALS_OFFERED = 50
CONTENT = ["contact", "deal", "due_date", "service_date", "service_end", "lines", "note"]


def _not_in_future(day: date, company: Company) -> date:
    if day > company.today():
        raise ValidationError(_("This day lies in the future."), "future")
    return day


class DocumentForm(RecordForm):
    service = documents

    class Meta:
        model = Document
        fields = ["kind", *CONTENT[:-1], *TAX_FIELDS, "note"]
        field_classes = {"lines": LinesField}
        widgets = {"contact": ContactPicker, "note": forms.Textarea({"rows": 3})}
        help_texts: dict[str, Any] = {
            "due_date": _("If empty, an invoice gets your payment term."),
            "service_date": _(
                "When you delivered or did the work. If empty, an invoice names its own date."
            ),
            "note": _("If empty, a new invoice gets your closing text for invoices."),
            "lines": _("Prices are net. A line without a description and a price is left out."),
        }
        error_messages = {"lines": {"required": _("Enter at least one line.")}}

    def __init__(self, request: MemberRequest, **options: Any) -> None:
        super().__init__(request, **options)
        if self.instance.pk:
            del self.fields["kind"]
        elif isinstance(kind := self.fields.get("kind"), forms.ChoiceField):
            kind.choices = WRITTEN_KINDS
        if "tax_reason" in self.fields:
            explain_tax(self)
        contact, company = self["contact"].value(), request.company
        self.fields["contact"].widget.choices = contact_choices(company, "", contact)
        # A dropdown cannot hold every deal; an older one starts its documents on its own page.
        deals = Deal.objects.of(company)
        offered = [
            *deals.filter(pk=as_id(self["deal"].value())),
            *deals.order_by("-pk")[:DEALS_OFFERED],
        ]
        titles = {deal.pk: deal.title for deal in offered}
        self.fields["deal"].widget.choices = [("", _("No deal")), *titles.items()]

    def check(self) -> None:
        """The API takes what is refused here, and its documents must stay editable."""
        if "tax_reason" in self.fields:
            check_tax(self)
        values = self.values()
        day = values.get("issue_date") or self.instance.issue_date or self.request.company.today()
        if (due := values.get("due_date")) and due < day:
            message = _("This lies before the document's date, %(day)s.")
            raise refusal(
                "due_date",
                message,
                "too_early",
                day=formats.day(day, formats.as_read(self.actor.company)),
            )


class CopyForm(DocumentForm):
    """A new document, filled in from the `original`. An invoice notes what it bills."""

    again = forms.BooleanField(label=_("Write a further invoice"), required=False)

    def __init__(self, request: MemberRequest, original: Document, kind: str) -> None:
        # The copy of a cancelled invoice takes its place. That of any other is for other work.
        replaces = original.is_invoice and original.is_cancelled
        self.source = original.source if replaces else None if original.is_invoice else original
        self.is_billing = kind == Kind.INVOICE and not original.is_invoice
        names = ["contact", "deal", "lines", "note", *TAX_FIELDS]
        names += ["service_date", "service_end"] if replaces or self.source else []
        initial = model_to_dict(original, names) | {"kind": kind}
        if self.is_billing:
            initial["note"] = BillingDetails.of(request.company).invoice_note
        super().__init__(request, initial=initial)
        self.fields["kind"].disabled = self.is_billing
        bills = self.source and self["kind"].value() == Kind.INVOICE
        self.earlier = _invoices_of(self.source) if self.source and bills else []
        if not self.earlier:
            del self.fields["again"]

    @transaction.atomic
    def submit(self, **fixed: Any) -> Any:
        if not (self.is_valid() and self.source and self._is_the_same_sale(self.source)):
            return super().submit(**fixed)
        if (kind := self.cleaned_data["kind"]) != Kind.INVOICE:
            return super().submit(**fixed, origin_id=self.source.origin_of_a_copy(kind))
        # Under the locks, or two colleagues could each write the first invoice.
        source = documents.locked(self.actor, self.source)
        lock_invoicing(self.actor.company)
        if _invoices_of(source) and not self.cleaned_data.get("again"):
            message = _("%(document)s has an invoice already. Confirm that you want a further one.")
            self.refuse(refusal("again", message, "invoiced", document=source))
        return super().submit(**fixed, source=source)

    def _is_the_same_sale(self, source: Document) -> bool:
        return self.is_billing or self.cleaned_data["contact"].pk == source.contact_id


def _invoices_of(document: Document) -> list[Document]:
    return invoices_by_sale([document])[document.sale_id]


class RegistrationForm(DocumentForm):
    class Meta(DocumentForm.Meta):
        fields = ["number", "issue_date", *CONTENT]
        help_texts = DocumentForm.Meta.help_texts | {"note": ""}

    def clean_issue_date(self) -> date:
        return _not_in_future(self.cleaned_data["issue_date"], self.request.company)


class PaymentForm(RecordForm):
    service = payments
    # What was open when the page was shown, so that a form sent twice enters one payment.
    balance = forms.DecimalField(widget=forms.HiddenInput)

    class Meta:
        model = Payment
        fields = ["amount", "paid_on"]

    def __init__(self, request: MemberRequest, **options: Any) -> None:
        self.invoice: Document | None = options.pop("invoice", None)
        super().__init__(request, **options)

    def currency(self) -> str:
        return self.invoice.currency if self.invoice else super().currency()

    def clean_paid_on(self) -> date:
        return _not_in_future(self.cleaned_data["paid_on"], self.request.company)

    @transaction.atomic
    def enter(self, invoice: Document) -> bool:
        if not self.is_valid():
            return False
        balance = documents.locked(self.actor, invoice).balance
        if balance == self.cleaned_data["balance"]:
            return bool(self.submit(document=invoice))
        self.add_error(
            None, _("The balance has changed. If this payment is not listed yet, enter it again.")
        )
        self.data = {**self.request.POST.dict(), "balance": balance}
        return False
