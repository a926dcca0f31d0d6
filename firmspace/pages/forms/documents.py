from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from firmspace.billing.models import Document, Payment
from firmspace.billing.services import documents, payments
from firmspace.billing.widgets import LinesField
from firmspace.core.ids import as_id
from firmspace.crm.models import Deal
from firmspace.pages.forms.records import ContactPicker, contact_choices
from firmspace.web.access import MemberRequest
from firmspace.web.forms import RecordForm

DEALS_OFFERED = 50
CONTENT = ["contact", "deal", "due_date", "service_date", "service_end", "lines", "note"]


class DocumentForm(RecordForm):
    service = documents

    class Meta:
        model = Document
        fields = ["kind", *CONTENT]
        field_classes = {"lines": LinesField}
        widgets = {"contact": ContactPicker, "note": forms.Textarea({"rows": 3})}
        help_texts = {
            "due_date": _("If empty, an invoice gets your payment term."),
            "lines": _("Prices are net. A line without a description and a price is left out."),
        }
        error_messages = {"lines": {"required": _("Enter at least one line.")}}

    def __init__(self, request: MemberRequest, **options: Any) -> None:
        super().__init__(request, **options)
        if self.instance.pk:
            del self.fields["kind"]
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


class RegistrationForm(DocumentForm):
    class Meta(DocumentForm.Meta):
        fields = ["number", "issue_date", *CONTENT]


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
