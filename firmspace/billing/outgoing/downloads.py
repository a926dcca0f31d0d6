"""A document as a file, for its page and the API alike."""

from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext

from firmspace.billing.invoicing.gaps import electronic_gaps, in_words, is_electronic
from firmspace.billing.models import BILLS, Document
from firmspace.billing.services.issuing import present_sheet
from firmspace.core.validation import conflict


def printout(document: Document) -> HttpResponse:
    from firmspace.billing import pdf  # most processes never need its libraries

    with document.company.locale():
        return pdf.response(present_sheet(document))


def xml_of(document: Document) -> HttpResponse:
    """The XML that its PDF has inside, or a refusal that says why there is none."""
    if document.kind not in BILLS:
        message = gettext("Only invoices and cancellations are e-invoices.")
        raise conflict(NON_FIELD_ERRORS, message, "wrong_kind")
    if not is_electronic(shown := present_sheet(document)):
        reason = in_words(electronic_gaps(shown)) or gettext("The document has been cancelled.")
        message = gettext("This is no e-invoice. %(reason)s") % {"reason": reason}
        raise conflict(NON_FIELD_ERRORS, message, "no_e_invoice")
    from firmspace.billing import pdf  # most processes never need the libraries of these two
    from firmspace.billing.invoicing import cii

    name = pdf.file_name(shown).removesuffix(".pdf") + ".xml"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(cii.write(shown), "application/xml", headers=headers)
