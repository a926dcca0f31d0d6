from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from firmspace.billing.figures import Figures
from firmspace.billing.invoicing import gaps
from firmspace.billing.models import BILLS, BillingDetails, Document, DocumentStatus, Kind, Payment
from firmspace.billing.outgoing.downloads import printout, xml_of
from firmspace.billing.services import documents, payments
from firmspace.billing.services.cancelling import lacks_cancellation
from firmspace.billing.services.delivery import DOCUMENT, REMINDER, mail_progress
from firmspace.billing.services.holding import INCOMPLETE
from firmspace.billing.services.issuing import new_dates, present_sheet
from firmspace.billing.services.sales import invoices_by_sale, invoices_for
from firmspace.companies.models import Role
from firmspace.core import formats
from firmspace.core.ids import as_id
from firmspace.core.money import decimals_of, with_decimals
from firmspace.core.search import matching
from firmspace.crm.models import Deal
from firmspace.mail.models import MailRequest
from firmspace.pages.forms.documents import CopyForm, DocumentForm, PaymentForm, RegistrationForm
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import refusals_as_messages
from firmspace.web.paging import page_of
from rules.inbox.deliveries import with_bounces
from rules.models import Job, Status
from rules.views.panels import documents as panel

ACTS: dict[str, Callable[..., object]] = {
    "send": documents.send,
    "send_again": partial(documents.send, again=True),
    "mark_sent": documents.mark_sent,
    "mark_sent_as_dated": partial(documents.mark_sent, keep_dates=True),
    "accept": documents.accept,
    "sign": documents.sign,
    "cancel": documents.cancel,
    "delete": documents.delete,
}
MAILS_SHOWN = 20


def _document(request: MemberRequest, pk: int) -> Document:
    return own_record(request, Document, pk, "company", "contact", "deal", "source")


@requires(Role.MEMBER)
def listing(request: MemberRequest) -> HttpResponse:
    rows = Document.objects.of(request.company)
    for name, choices in (("kind", Kind), ("status", DocumentStatus)):
        if request.GET.get(name) in choices.values:
            rows = rows.filter(**{name: request.GET[name]})
    found = matching(rows, request.GET.get("q", ""), "number", "customer_name", "contact__phone")
    page = page_of(request, found.defer("lines", "note").order_by("-pk"))
    context = {"page": page, "kinds": Kind.choices, "statuses": DocumentStatus.choices}
    return render(request, "documents/list.html", context)


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    document = _document(request, pk)
    balance, today = document.balance, request.company.today()
    suggested = {"amount": balance, "balance": balance, "paid_on": today}
    payment_form = PaymentForm(request, invoice=document, initial=suggested)
    if payment_form.enter(document):
        return redirect(document)
    letterhead, mails = present_sheet(document), _mails_about(document)
    details = BillingDetails.of(request.company)
    figures = Figures(document.lines, formats.as_read(request.company), letterhead)
    context = {
        "document": document,
        "letterhead": letterhead,
        "figures": figures,
        "sums": figures.sums(document.paid, cancelled=document.is_cancelled),
        "invoices": invoices_for([document]),
        "is_billed": bool(invoices_by_sale([document])),
        "new_dates": {} if document.is_issued else new_dates(document, details),
        "today": today,
        "progress": mail_progress(document),
        "mails": mails,
        "trail": panel.jobs_behind(document),
        "approval": panel.approval_to_send(request, document),
        "payments": document.payments.order_by("paid_on", "pk"),
        "payment_form": payment_form,
    }
    if document.kind in BILLS:
        context |= _invoicing(document, letterhead, [job for _mail, job in mails[:1] if job])
    return render(request, "documents/document.html", context)


def _invoicing(document: Document, sheet: dict[str, Any], latest: list[Job]) -> dict[str, Any]:
    is_void = document.is_cancelled and not document.sent_at
    return {
        "cancellation": getattr(document, "cancellation", None),
        "lacks_cancellation": lacks_cancellation(document),
        "legal_gaps": [] if document.is_cancelled else gaps.legal_gaps(sheet),
        "is_held": any(job.code == INCOMPLETE and job.status == Status.FAILED for job in latest),
        "is_electronic": gaps.is_electronic(sheet),
        "electronic_gaps": [] if is_void else gaps.electronic_gaps(sheet),
    }


def _mails_about(document: Document) -> list[tuple[MailRequest, Job | None]]:
    requests = MailRequest.objects.of(document.company_id).filter(
        purpose__in=[DOCUMENT, REMINDER], record_id=document.pk
    )
    newest = list(requests.order_by("-pk")[:MAILS_SHOWN])
    jobs = Job.objects.of(document.company_id).filter(event__in=[r.event_id for r in newest])
    by_event: dict[int | None, Job] = {job.event_id: job for job in with_bounces(list(jobs))}
    return [(request, by_event.get(request.event_id)) for request in newest]


@requires(Role.MEMBER)
def printed(request: MemberRequest, pk: int) -> HttpResponse:
    return printout(_document(request, pk))


@requires(Role.MEMBER)
def as_xml(request: MemberRequest, pk: int) -> HttpResponse:
    document = _document(request, pk)
    with refusals_as_messages(request):
        return xml_of(document)
    return redirect(document)


@requires(Role.MEMBER)
def edit(request: MemberRequest, pk: int | None = None) -> HttpResponse:
    copied = Document.objects.of(request.company).filter(pk=as_id(request.GET.get("copy")))
    if pk is not None:
        form = DocumentForm(request, instance=_document(request, pk))
    elif original := copied.first():
        form = CopyForm(request, original, request.GET.get("kind", original.kind))
    else:
        form = DocumentForm(request, initial=_suggested(request))
    if document := form.submit():
        return redirect(document)
    return render(request, "documents/edit.html", {"form": form})


@requires(Role.MEMBER)
def register(request: MemberRequest) -> HttpResponse:
    form = RegistrationForm(request, initial=_suggested(request))
    if invoice := form.submit(kind=Kind.INVOICE):
        return redirect(invoice)
    return render(request, "documents/edit.html", {"form": form, "registering": True})


def _suggested(request: MemberRequest) -> dict[str, Any]:
    """From the deal or the contact."""
    wish, company = request.GET, request.company
    values: dict[str, Any] = {"kind": wish.get("kind", Kind.QUOTE), "contact": wish.get("contact")}
    if deal := Deal.objects.of(company).filter(pk=as_id(wish.get("deal"))).first():
        price = (
            str(with_decimals(deal.amount, decimals_of(company.currency))) if deal.amount else ""
        )
        line = {"text": deal.title, "quantity": "1", "unit_price": price, "tax_rate": ""}
        return values | {"deal": deal.pk, "contact": deal.contact_id, "lines": [line]}
    return values


@requires(Role.MEMBER)
@require_POST
def act(request: MemberRequest, pk: int) -> HttpResponse:
    document, name = _document(request, pk), request.POST.get("act", "")
    if name not in ACTS:
        raise Http404
    with refusals_as_messages(request):
        ACTS[name](request.actor, document)
        return redirect("documents" if name == "delete" else document)
    return redirect(document)


@requires(Role.MEMBER)
@require_POST
def take_back(request: MemberRequest, pk: int) -> HttpResponse:
    payment = own_record(request, Payment, pk)
    payments.delete(request.actor, payment)
    return redirect(payment.document)
