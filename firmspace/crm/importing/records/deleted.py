"""Keeps an old file from bringing back what was deleted here, for as long as the history tells."""

from collections.abc import Callable, Iterator

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.importing.choices import Rejected
from firmspace.crm.importing.records import identity
from firmspace.crm.importing.records.ledger import Ledger
from firmspace.events.models import Change

Describe = Callable[[identity.Values], object]


class DeletedRecords:
    """Known by external id or, to a row without one, as they were created or as they were last."""

    def __init__(self, company: Company, model: str, ledger: Ledger, describe: Describe) -> None:
        self._ledger, self._describe = ledger, describe
        self._exist = ledger.add(self._entries(company, model)) > 0

    def keep_out(self, row: int, values: identity.Values) -> None:
        """For a row that has found no record. Raises `Rejected`."""
        if self._exist and self._ledger.take(self._keys(values)[0], row):
            raise Rejected(_("This record was deleted here. Overwriting creates it again."))

    def _entries(self, company: Company, model: str) -> Iterator[tuple[str, int]]:
        changes = Change.objects.of(company).filter(record_type=model)
        deleted = changes.filter(kind=Change.Kind.DELETED).values("record_id")
        ends = changes.filter(record_id__in=deleted).exclude(kind=Change.Kind.UPDATED)
        for pk, before, after in ends.values_list("record_id", "before", "after").iterator():
            yield from ((key, pk) for key in self._keys(before or after))

    def _keys(self, values: identity.Values) -> list[str]:
        """The one that says most comes first."""
        described = identity.key("deleted like", self._describe(values))
        number = values.get("external_id")
        return [identity.key("deleted id", number), described] if number else [described]
