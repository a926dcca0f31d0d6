from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from firmspace.billing.models import Document
from firmspace.companies.models import Role
from firmspace.crm.models import Contact
from firmspace.privacy import erasing, exporting
from firmspace.privacy.subject import ISSUED_INVOICE, Subject
from firmspace.web.access import MemberRequest, requires
from firmspace.web.forms import refusals_as_messages


def _subject(request: MemberRequest, pk: int) -> Subject:
    try:
        return Subject(request.company, pk)
    except Contact.DoesNotExist:
        raise Http404 from None


@requires(Role.ADMIN)
def export(request: MemberRequest, pk: int) -> HttpResponse:
    return exporting.export(_subject(request, pk))


@requires(Role.ADMIN)
def erase(request: MemberRequest, pk: int) -> HttpResponse:
    subject = _subject(request, pk)
    if request.method == "POST":
        with refusals_as_messages(request):
            erasing.erase(request.actor, pk)
            messages.success(request, _("The contact has been erased."))
            return redirect("contacts")
    invoices = subject.rows(Document).filter(ISSUED_INVOICE, pk__in=subject.records["document"])
    return render(request, "privacy/erase.html", {"subject": subject, "invoices": invoices})
