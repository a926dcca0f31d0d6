"""What deciding about a document must know beyond its own row."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.db.models import prefetch_related_objects

from firmspace.billing.describe import sheet
from firmspace.billing.models import BillingDetails, Document
from firmspace.billing.services.delivery import mail_key
from firmspace.billing.services.issuing import addressed, as_prepaid, new_dates
from firmspace.billing.services.sales import invoices_by_sale
from firmspace.companies.models import Company
from firmspace.mail.requesting import Progress, progress_of


@dataclass(frozen=True, slots=True)
class DocumentState:
    sheet: dict[str, Any] | None = None  # as it would be sent now
    is_under_way: bool = False
    billed_with: str = ""  # the number of the first invoice that bills its sale and stands


def states_of(company: Company, documents: Sequence[Document]) -> dict[int, DocumentState]:
    """By id, in a fixed number of queries."""
    if not documents:
        return {}
    details, copies = BillingDetails.of(company), [copy(document) for document in documents]
    prefetch_related_objects(copies, "contact", "source", "invoices")
    progress, states = progress_of(company.pk, [mail_key(each) for each in copies]), {}
    invoices = invoices_by_sale(copies)
    for document in copies:
        document.company = company
        if document.is_issued:
            vars(document).update(as_prepaid(document))
        else:
            vars(document).update(addressed(document, details) | new_dates(document, details))
        states[document.pk] = DocumentState(
            sheet(document),
            progress.get(mail_key(document)) == Progress.UNDER_WAY,
            next((invoice.number for invoice in invoices[document.sale_id]), ""),
        )
    return states


def digest_of(printed: Mapping[str, Any], address: str) -> str:
    """Of what a customer would get, and where. Being accepted changes neither."""
    content = {name: value for name, value in printed.items() if name != "status"}
    return sha256(json.dumps([content, address], sort_keys=True).encode()).hexdigest()
