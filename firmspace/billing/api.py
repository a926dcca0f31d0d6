from collections.abc import Callable
from typing import Any

from django.http import HttpResponse

from firmspace.api import ApiRequest, Routes, api_names
from firmspace.api.resources import Resource
from firmspace.api.schemas import Amount, Input, Money, Shape
from firmspace.billing.models import TAX_FIELDS, Document, Kind, Payment
from firmspace.billing.outgoing.downloads import printout, xml_of
from firmspace.billing.services import documents, payments, recurring_invoices
from firmspace.companies.models import Role


class DocumentLine(Input):
    text: str
    quantity: Amount
    unit_price: Amount
    tax_rate: Amount | None = None


TYPES = {"lines": list[DocumentLine], "balance": Money}
CONTENT = ["contact_id", "deal_id", "lines", "note", "due_date", "service_date", "service_end"]


class DocumentResource(Resource):
    path = "documents"
    service = documents
    fields = ["kind", *CONTENT, *TAX_FIELDS]
    read_only = [
        *("number", "status", "total", "balance", "issue_date", "sent_at", "registered"),
        *("customer_name", "reminder_level", "recurring_invoice_id"),
        *("source_id", "origin_id", "cancels_id"),
    ]
    filters = [
        *("kind", "status", "number", "contact_id", "deal_id"),
        *("recurring_invoice_id", "cancels_id"),
    ]
    types = TYPES
    description = (
        "Prices are net, and `tax_rate` is in percent. A line without one gets the company's usual "
        "rate, or 0 if there is a `tax_reason`. Without a `due_date`, an invoice gets the "
        "company's payment term. Of an issued invoice, only `deal_id` can change. A "
        "`cancellation` is made by cancelling its invoice."
    )


class PaymentResource(Resource):
    path = "payments"
    model = Payment
    read_only = ["document_id", "amount", "paid_on"]
    filters = ["document_id", "paid_on"]


class RecurringInvoiceResource(Resource):
    path = "recurring-invoices"
    service = recurring_invoices
    fields = [
        *("contact_id", "deal_id", "lines", "note", *TAX_FIELDS),
        *("start_date", "every", "end_date", "send", "active"),
    ]
    read_only = ["next_date"]
    filters = ["contact_id", "active"]
    types = TYPES
    description = "The daily run makes one invoice for each period: a draft, unless `send` is true."


Registration: Any = Shape(Document, TYPES).input(
    "Registration", ["number", "issue_date", *CONTENT], ["issue_date"], []
)
NewPayment: Any = Shape(Payment).input("NewPayment", ["amount", "paid_on"], ["paid_on"], [])

routes = Routes("billing", writers=Role.MEMBER)
resource, booked = DocumentResource(), PaymentResource()
resource.mount(routes)
booked.mount(routes)

templates = Routes("billing")
RecurringInvoiceResource().mount(templates)


@routes.post("/documents/register", response={201: resource.output})
def register_invoice(request: ApiRequest, body: Registration) -> Document:
    """Add an invoice that another system has numbered and issued, for reminders and rules."""
    with api_names(Document):
        return documents.register(request.actor, kind=Kind.INVOICE, **body.sent())


@routes.post("/documents/{int:id}/send", response=resource.output)
def send_document(request: ApiRequest, id: int, again: bool = False) -> Document:
    """Ask for it to be e-mailed. It is `sent` once a job has had the mail accepted.

    While that is under way, asking again changes nothing. Afterwards, it takes `again`. In Germany,
    the job of an invoice that lacks a required detail fails, and is repeated once that is there.
    """
    return documents.send(request.actor, resource.find(request, id), again=again)


@routes.post("/documents/{int:id}/mark-sent", response=resource.output)
def mark_sent_document(request: ApiRequest, id: int, keep_dates: bool = False) -> Document:
    """It was handed over in another way.

    An old invoice draft is dated today, unless you `keep_dates`.
    """
    return documents.mark_sent(request.actor, resource.find(request, id), keep_dates=keep_dates)


@routes.post("/documents/{int:id}/payments", response={201: resource.output})
def add_payment(request: ApiRequest, id: int, body: NewPayment) -> Document:
    """Enter a payment of the balance or a part of it. The reply is the invoice."""
    payments.create(request.actor, document=resource.find(request, id), **body.sent())
    invoice: Document = resource.find(request, id)
    return invoice


@routes.delete("/payments/{int:id}", response={204: None})
def delete_payment(request: ApiRequest, id: int) -> HttpResponse:
    """Take back a payment that was entered by mistake."""
    payments.delete(request.actor, booked.find(request, id))
    return HttpResponse(status=204)


@routes.get("/documents/{int:id}/pdf")
def get_document_pdf(request: ApiRequest, id: int) -> HttpResponse:
    """The document as a PDF file, in the company's language. That of an e-invoice is ZUGFeRD."""
    return printout(resource.find(request, id))


@routes.get("/documents/{int:id}/xml")
def get_document_xml(request: ApiRequest, id: int) -> HttpResponse:
    """The XML of an e-invoice (EN 16931). If there is none, a 409 says what is missing."""
    return xml_of(resource.find(request, id))


def _mount_act(verb: str, act: Callable[..., Document], description: str) -> None:
    def view(request: ApiRequest, id: int) -> Document:
        return act(request.actor, resource.find(request, id))

    view.__name__ = f"{verb}_document"
    path = f"/documents/{{int:id}}/{verb}"
    routes.post(path, response=resource.output, description=description)(view)


_mount_act("accept", documents.accept, "The customer has accepted this quote.")
_mount_act("sign", documents.sign, "This contract has been signed.")
_mount_act(
    "cancel",
    documents.cancel,
    "Nothing more is sent about it. It keeps its number. An invoice that was sent or part paid "
    "gets a cancellation, which `documents?cancels_id=` finds.",
)
