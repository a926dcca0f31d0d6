"""One file that the person can read, made from the same places that erasing goes through."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.billing.models import Payment
from firmspace.core.files import UNKNOWN_TYPE
from firmspace.mail.models import ReceivedFile
from firmspace.privacy.describing import Describer, Description
from firmspace.privacy.person.subject import Subject
from firmspace.privacy.places import PLACES

# Their message or value may quote any of the people whom they concern.
_SHARED = {"rules.Incident", "companies.Variable"}
# These come last, and under headings that mean something to a customer.
_LOGS = {
    "crm.Notification": _("Messages to our staff"),
    "mail.MailRequest": _("E-mails prepared for you"),
    "journal.Line": _("Log of automatic steps"),
    "rules.Run": _("Series of automatic steps"),
    "rules.Sample": _("What other systems answered when we tested a step"),
    "rules.Attempt": _("Automatic steps"),
    "rules.Review": _("Steps that a person was asked to approve"),
    "rules.Consultation": _("What an AI model looked up and suggested"),
    "rules.Intervention": _("Remarks of our staff on automatic steps"),
    "connectors.Link": _("Where our other CRM has these records"),
    "events.Change": _("Changes"),
    "events.Event": _("Copies that were kept for automatic steps"),
}


def export(subject: Subject) -> HttpResponse:
    """In the company's language, like all that goes to its customers."""
    with subject.company.locale():
        sections = list(_sections(subject))
        context = {"subject": subject, "sections": sections, "now": timezone.now()}
        context["files"] = _files(subject)
        page = render_to_string("privacy/export.html", context)
    disposition = f'attachment; filename="contact-{subject.pk}.html"'
    return HttpResponse(
        page, headers={"Content-Disposition": disposition, "Cache-Control": "no-store"}
    )


def _files(subject: Subject) -> list[tuple[ReceivedFile, str]]:
    """Those of their mail, each with its content as a link that needs no other file."""
    files = subject.rows(ReceivedFile).filter(message__in=subject.records["message"])
    rows = files.select_related("message").order_by("pk")
    return [(row, f"data:{UNKNOWN_TYPE};base64,{b64encode(row.content).decode()}") for row in rows]


def _sections(subject: Subject) -> Iterator[tuple[Any, list[Description]]]:
    found = [place.rows_about(subject) for place in PLACES if place.label not in _SHARED]
    payments = subject.rows(Payment).filter(document__in=subject.records["document"])
    found.append(payments.order_by("pk"))
    describer = Describer(subject.company)
    for rows in sorted(found, key=lambda rows: rows.model._meta.label in _LOGS):
        meta = rows.model._meta
        if entries := [entry for row in rows if (entry := describer.describe(row)).facts]:
            yield _LOGS.get(meta.label, meta.verbose_name_plural), entries
