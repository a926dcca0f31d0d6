"""A sale is a quote with the orders and contracts drafted from it, or one of those by itself."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q
from django.db.models.functions import Coalesce

from firmspace.billing.models import Document, DocumentStatus, Kind, NumberRange
from firmspace.companies.models import Company


def invoices_by_sale(documents: Iterable[Document]) -> dict[int, list[Document]]:
    """By `sale_id`, those that are not cancelled, oldest first."""
    ids, ours = {each.sale_id for each in documents}, Document.across_companies
    billed = ours.filter(Q(pk__in=ids) | Q(origin__in=ids))
    standing = ours.filter(source__in=billed).exclude(status=DocumentStatus.CANCELLED)
    found: dict[int, list[Document]] = defaultdict(list)
    for invoice in standing.annotate(sale=Coalesce("source__origin", "source")).order_by("pk"):
        found[invoice.sale].append(invoice)
    return found


def lock_invoicing(company: Company) -> None:
    """Two who bill different documents of one sale have no other row in common."""
    NumberRange.objects.of(company).select_for_update(no_key=True).get(kind=Kind.INVOICE)
