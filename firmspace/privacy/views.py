from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _, ngettext

from firmspace.billing.models import Document
from firmspace.companies.models import Role
from firmspace.crm.models import Contact
from firmspace.privacy import erasing, exporting
from firmspace.privacy.mentions import mentions_of
from firmspace.privacy.subject import ISSUED_INVOICE, Subject
from firmspace.privacy.unfinished import billing_warnings, waiting_rules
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
    subject, chosen = _subject(request, pk), request.POST.getlist("also")
    if request.method == "POST":
        with refusals_as_messages(request):
            messages.success(request, _outcome(len(erasing.erase(request.actor, pk, chosen).left)))
            return redirect("contacts")
    invoices = subject.rows(Document).filter(ISSUED_INVOICE, pk__in=subject.records["document"])
    context = {
        "subject": subject,
        "invoices": invoices,
        "warnings": list(billing_warnings(request.company, [pk])),
        "waiting_rules": waiting_rules(subject.jobs),
        "mentions": mentions_of(subject),
        "chosen": chosen,
    }
    return render(request, "privacy/erase.html", context)


def _outcome(left: int) -> str:
    if not left:
        return _("The contact has been erased.")
    return ngettext(
        "The contact has been erased. %(count)d mention in another record was left as it is.",
        "The contact has been erased. %(count)d mentions in other records were left as they are.",
        left,
    ) % {"count": left}
