"""Answers whether an address is suppressed, from rows that were read before."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from django.db.models import Q

from firmspace.companies.models import Company
from firmspace.core.text import is_storable
from firmspace.mail.addresses import spelling
from firmspace.mail.models import Suppression
from firmspace.mail.suppression.hashing import digest_of
from firmspace.outbound.errors import CallFailed
from firmspace.outbound.secrets import reveal

_MOST_BY_NAME = 1000  # for more addresses, reading all rows is the simpler query


class SuppressionList:
    """Of one company. A caller that has also added lifted rows asks about a `moment`."""

    def __init__(self, rows: Iterable[Suppression] = ()) -> None:
        self.moment: datetime | None = None
        self.has_lost_key = False  # so any address may be an erased person's
        self._rows: dict[str, list[Suppression]] = defaultdict(list)
        self._secrets: dict[int, str] = {}
        for row in rows:
            self.add(row)

    @classmethod
    def about(cls, company: Company, addresses: Collection[str]) -> "SuppressionList":
        return cls(standing([company.pk], addresses))

    @classmethod
    def since(cls, company: Company, start: datetime) -> "SuppressionList":
        rows = Suppression.objects.of(company).exclude(lifted_at__lt=start)
        return cls(rows.select_related("key").iterator())

    def add(self, row: Suppression) -> None:
        if name := row.email or row.digest:
            self._rows[name].append(row)
        if row.key and row.key.pk not in self._secrets:
            try:
                self._secrets[row.key.pk] = reveal(row.key.secret)
            except CallFailed:
                self.has_lost_key = True

    def of(self, address: str) -> list[Suppression]:
        """An opt-out comes before a bounce."""
        address = spelling(address)
        names = [address, *(digest_of(address, secret) for secret in self._secrets.values())]
        rows = [row for name in names for row in self._rows.get(name, ()) if self._stands(row)]
        return sorted(rows, key=lambda row: row.reason != Suppression.Reason.OPT_OUT)

    def has_opted_out(self, address: str) -> bool:
        return any(row.reason == Suppression.Reason.OPT_OUT for row in self.of(address))

    def _stands(self, row: Suppression) -> bool:
        if self.moment is None:
            return row.lifted_at is None
        return row.created_at <= self.moment and not (
            row.lifted_at and row.lifted_at <= self.moment
        )


def standing(
    company_ids: Collection[int], addresses: Collection[str] | None = None
) -> Iterable[Suppression]:
    """In one query: all, or those that may be about these addresses."""
    rows = Suppression.across_companies.filter(company__in=company_ids, lifted_at=None)
    if addresses is not None and len(addresses) <= _MOST_BY_NAME:
        rows = rows.filter(email__in={"", *map(spelling, addresses)})
    return rows.select_related("key")


def concerning(company: Company, address: str) -> Q:
    """Finds the rows about an address, and among them those that have only its hash."""
    if not (address and is_storable(address)):
        return Q(pk__in=[])
    found = SuppressionList.about(company, [address]).of(address)
    return Q(email=spelling(address)) | Q(pk__in=[row.pk for row in found])
