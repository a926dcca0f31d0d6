"""A sale is a quote with the orders and contracts drafted from it, or one of those by itself."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from firmspace.billing.models import Document, DocumentStatus, Kind, NumberRange
from firmspace.companies.models import Company


def invoices_for(documents: Iterable[Document]) -> QuerySet[Document]:
    """All that bill their sales, oldest first."""
    ids, rows = {each.sale_id for each in documents}, Document.across_companies
    return rows.filter(source__in=rows.filter(Q(pk__in=ids) | Q(origin__in=ids))).order_by("pk")


def invoices_by_sale(documents: Iterable[Document]) -> dict[int, list[Document]]:
    """By `sale_id`, those that are not cancelled."""
    standing = invoices_for(documents).exclude(status=DocumentStatus.CANCELLED)
    found: dict[int, list[Document]] = defaultdict(list)
    for invoice in standing.annotate(sale=Coalesce("source__origin", "source")):
        found[invoice.sale].append(invoice)
    return found


def lock_invoicing(company: Company) -> None:
    """Two who bill different documents of one sale have no other row in common."""
    NumberRange.objects.of(company).select_for_update(no_key=True).get(kind=Kind.INVOICE)
