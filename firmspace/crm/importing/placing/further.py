"""A contact has one phone number, e-mail address and postal address. A row may have more.

The first of each fills its field. The others go into custom fields, named after their columns.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from django.utils.text import slugify

from firmspace.core.text import folded, one_line
from firmspace.crm.importing.columns import Vocabulary
from firmspace.crm.importing.files.table import Table
from firmspace.crm.importing.headings import CUSTOM, DEALS, NEW_CUSTOM
from firmspace.crm.importing.placing.addresses import ADDRESSES, PARTS
from firmspace.crm.importing.values.cells import letters, says_nothing
from firmspace.crm.models import CustomField

Filled = tuple[str, str]  # the custom field that a value would go into, and the value

_GOOGLE_PART = re.compile(r" - (Value|Street|Formatted)$")
_GOOGLE_SEPARATOR = ":::"


class FurtherValues:
    def __init__(self, table: Table, fields: Sequence[str], vocabulary: Vocabulary) -> None:
        self._table, self._vocabulary = table, vocabulary
        self.custom = dict(vocabulary.custom[table.kind])  # and drafts of those that are missing
        columns = defaultdict(list)
        for at, name in enumerate(fields):
            columns[name].append(at)
        columns["phone"].sort(key=lambda at: vocabulary.rank(table.kind, table.headings[at]))
        self._lists = {
            name: [(at, self._field_for(at)) for at in columns[name]]
            for name in ("email", "phone")
            if columns[name]
        }
        self.new_fields = {at: self._field_for(at) for at in columns[NEW_CUSTOM]}
        self.addresses = {
            prefix: self._field_for(found[0])
            for prefix in ADDRESSES
            if (found := [at for part in PARTS for at in columns[prefix + part]])
        }
        self._first_columns = {name: columns[0][1] for name, columns in self._lists.items()}
        self._single = {name for name, columns in self._lists.items() if len(columns) == 1}
        if self.addresses:
            self._first_columns["address"] = next(iter(self.addresses.values()))

    def place(
        self, cells: Sequence[str], addresses: list[Filled], named: dict[str, str]
    ) -> dict[str, str]:
        """Put a row's values among its `named` cells.

        Returns, by each field that a later column has filled, that column's custom field.
        """
        stand_ins = {}
        for name, first_column in self._first_columns.items():
            if name in self._single and _several(cell := named.get(name, "")) == [cell]:
                continue  # the usual case
            named.pop(name, None)
            if not (found := addresses if name == "address" else self.listed(name, cells)):
                continue
            (custom, named[name]), *others = found
            if custom != first_column:
                stand_ins[name] = custom
            for custom, value in others:
                if folded(value) != folded(named[name]):
                    lines = [*filter(None, [named.get(custom)]), *value.splitlines()]
                    named[custom] = ", ".join(lines)
        return stand_ins

    def listed(self, name: str, cells: Sequence[str]) -> list[Filled]:
        """All of a row's e-mail addresses, or phone numbers."""
        return [
            (custom, value)
            for at, custom in self._lists.get(name, ())
            if at < len(cells)
            for value in _several(cells[at])
            if not says_nothing(value)
        ]

    def _field_for(self, at: int) -> str:
        """One for text. The company may have it already."""
        label = one_line(_GOOGLE_PART.sub("", self._table.title(at)), 100)
        words = slugify(" ".join(map(letters, re.split(r"\W", label)))).replace("-", "_")[:50]
        name = words if words[:1].isalpha() else f"column_{words or at + 1}"
        key = self._vocabulary.custom_field_called(self._table.kind, label) or CUSTOM + name
        while key in self.custom and self.custom[key].kind != CustomField.Kind.TEXT:
            key += "_2"
        on = CustomField.On.DEAL if self._table.kind == DEALS else CustomField.On.CONTACT
        self.custom.setdefault(key, CustomField(on=on, name=key.removeprefix(CUSTOM), label=label))
        return key


def _several(cell: str) -> list[str]:
    if _GOOGLE_SEPARATOR in cell:
        return [each.strip() for each in cell.split(_GOOGLE_SEPARATOR)]
    if cell.count("@") > 1 and "<" not in cell and "(" not in cell:
        return re.split(r"[\s,;]+", cell)
    return [cell]
