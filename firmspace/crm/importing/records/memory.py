"""Keeps an old file from undoing what was changed here since.

A cell is stale if its field was changed here after the last import that wrote it, and the cell
only repeats an earlier value: one that a file has said before, or that the record's history shows.
The history is pruned, but it also covers records of which no import is remembered.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any
from zlib import crc32

from django.db import models

from firmspace.companies.models import Company
from firmspace.crm.importing.headings import CUSTOM
from firmspace.crm.importing.records import identity
from firmspace.crm.importing.records.plan import RowPlan
from firmspace.crm.importing.records.stages import StageFinder
from firmspace.crm.models import ImportedRow
from firmspace.events.models import Change
from firmspace.events.rows import insert_rows, update_rows

MOST_REMEMBERED = 8  # values of one cell


class ImportMemory:
    def __init__(self, company: Company, model: type[models.Model], stages: StageFinder) -> None:
        self._company, self._stages = company, stages
        self._type = model._meta.model_name or ""
        self._rows: dict[int, ImportedRow] = {}

    def fingerprints(self) -> Iterator[tuple[str, int]]:
        rows = ImportedRow.objects.of(self._company).exclude(fingerprint=None)
        found = rows.exclude(**{self._type: None}).values_list("fingerprint", self._type)
        return ((identity.imported_as(each), pk) for each, pk in found.iterator())

    def recall(self, plans: Sequence[RowPlan]) -> None:
        """For one chunk."""
        ids = [plan.pk for plan in plans if plan.pk]
        rows = ImportedRow.across_companies.filter(**{f"{self._type}__in": ids})
        self._rows = {getattr(row, f"{self._type}_id"): row for row in rows}

    def hold_back(self, plans: Sequence[RowPlan]) -> None:
        """Move the stale values of narrowed plans to their `kept`."""
        edited = {plan.pk: names for plan in plans if plan.pk and (names := self._edited(plan))}
        histories = self._histories(list(edited))
        for plan in plans:
            for name in edited.get(plan.pk or 0, ()):
                if self._was_said(plan, name) or self._was_held(plan, name, histories[plan.pk]):
                    plan.kept[name] = plan.values.pop(name)

    def remember(self, written: Sequence[tuple[int, RowPlan]]) -> None:
        new, changed = [], []
        for pk, plan in written:
            row = self._rows.get(pk)
            cells = _cells_after(plan, row.cells if row else {})
            if row is None:
                columns = {f"{self._type}_id": pk, "fingerprint": plan.fingerprint}
                new.append(ImportedRow.new(company_id=self._company.pk, cells=cells, **columns))
            elif cells != row.cells or plan.fingerprint not in (None, row.fingerprint):
                row.cells, row.fingerprint = cells, plan.fingerprint or row.fingerprint
                changed.append(row)
        insert_rows(new)
        if changed:
            update_rows(changed, ("cells", "fingerprint"))

    def _cell(self, plan: RowPlan, name: str) -> list[int | None]:
        row = self._rows.get(plan.pk or 0)
        return (row and row.cells.get(name)) or [None]

    def _edited(self, plan: RowPlan) -> list[str]:
        """The fields that the row would change, and that may hold someone's work."""
        return [
            name
            for name, value in plan.values.items()
            if name in plan.said
            # A stage or a customer that has to be made anew may just have been renamed.
            if isinstance(value, models.Model)
            or self._cell(plan, name)[0] != _checksum(plan.stored.get(name))
        ]

    def _was_said(self, plan: RowPlan, name: str) -> bool:
        return _checksum(plan.said[name]) in self._cell(plan, name)[1:]

    def _was_held(self, plan: RowPlan, name: str, history: list[dict[str, Any]]) -> bool:
        """Whether the record had the row's value before."""
        value, earlier = plan.values[name], [before[name] for before in history if name in before]
        if name == "stage_id":
            is_forgotten = len(self._cell(plan, name)) == 1 and {} not in history
            if is_forgotten and self._stages.reopens(plan.stored[name], value):
                return True  # nothing tells what came first, so a closed deal stays closed
            return any(self._stages.is_called_alike(pk, value) for pk in earlier)
        if isinstance(value, Decimal):
            earlier = [each and Decimal(each) for each in earlier]
        return _checksum(value) in map(_checksum, earlier)

    def _histories(self, ids: list[int]) -> dict[int | None, list[dict[str, Any]]]:
        """What each change has replaced. A creation has replaced nothing."""
        changes = Change.across_companies.filter(record_type=self._type, record_id__in=ids)
        found: dict[int | None, list[dict[str, Any]]] = defaultdict(list)
        for pk, before in changes.values_list("record_id", "before").iterator():
            custom = before.get("custom", {})
            found[pk].append(before | {CUSTOM + name: value for name, value in custom.items()})
        return found


def _cells_after(plan: RowPlan, before: dict[str, list[int | None]]) -> dict[str, Any]:
    cells, values = dict(before), plan.values
    left: int | None
    for name, said in plan.said.items():
        checksum, cell = _checksum(said), before.get(name)
        if name not in values and cell and checksum == cell[-1]:
            continue  # the usual case
        if name in values:
            left = checksum if values[name] is said else _checksum(plan.id_or_value(name))
        elif cell:
            left = cell[0]
        else:
            left = None if name in plan.kept else _checksum(plan.stored.get(name))
        earlier = cell[1:] if cell else []
        if checksum not in earlier:
            earlier = [*earlier[1 - MOST_REMEMBERED :], checksum]
        cells[name] = [left, *earlier]
    return cells


def _checksum(value: Any) -> int:
    """The same for a value as a row has it, and as it comes back from the database."""
    text = str(value.normalize() if type(value) is Decimal else value)
    if not text.isprintable():
        text = "\n".join(text.splitlines())
    return crc32(text.strip().encode())
