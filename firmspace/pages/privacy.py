"""Exporting and erasing a contact, or the sender of a submission."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _, ngettext

from firmspace.billing.models import ISSUED_INVOICE, Document
from firmspace.companies.models import Role
from firmspace.crm.models import Contact
from firmspace.intake.models import Submission
from firmspace.pages.unfinished import billing_warnings, waiting_rules
from firmspace.privacy import erasing, exporting
from firmspace.privacy.mentions import mentions_of
from firmspace.privacy.person.subject import Subject
from firmspace.privacy.person.visitors import Visitor, subject_behind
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
    context = {"invoices": invoices, "warnings": list(billing_warnings(request.company, [pk]))}
    return render(request, "privacy/erase.html", context | _at_stake(subject, chosen))


@requires(Role.ADMIN)
def export_sender(request: MemberRequest, pk: int) -> HttpResponse:
    return exporting.export(subject_behind(_submission(request, pk)))


@requires(Role.ADMIN)
def erase_sender(request: MemberRequest, pk: int) -> HttpResponse:
    """Of a form's submission. If they are a contact, it is that which must be erased."""
    submission, chosen = _submission(request, pk), request.POST.getlist("also")
    if (subject := subject_behind(submission)).contact:
        return redirect("erase_contact", subject.pk)
    if request.method == "POST":
        with refusals_as_messages(request), transaction.atomic():
            erasing.erase_subject(request.actor, Visitor(submission), chosen)
            messages.success(request, _("The sender has been erased."))
            return redirect("admin:intake_submission_changelist")
    context = {"submission": submission, **_at_stake(subject, chosen)}
    return render(request, "privacy/erase_sender.html", context)


def _submission(request: MemberRequest, pk: int) -> Submission:
    return get_object_or_404(Submission.objects.of(request.company), pk=pk)


def _at_stake(subject: Subject, chosen: list[str]) -> dict[str, Any]:
    return {
        "subject": subject,
        "waiting_rules": waiting_rules(subject.jobs),
        "mentions": mentions_of(subject),
        "chosen": chosen,
    }


def _outcome(left: int) -> str:
    if not left:
        return _("The contact has been erased.")
    return ngettext(
        "The contact has been erased. %(count)d mention in another record was left as it is.",
        "The contact has been erased. %(count)d mentions in other records were left as they are.",
        left,
    ) % {"count": left}
