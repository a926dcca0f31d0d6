"""Headings that mean something else beside certain columns, or above certain cells."""

import re
from collections.abc import Iterator

from firmspace.core.text import folded
from firmspace.crm.importing.columns import Vocabulary
from firmspace.crm.importing.files.table import Table
from firmspace.crm.importing.headings import CONTACTS
from firmspace.crm.importing.placing.addresses import ADDRESSES
from firmspace.crm.importing.values.answers import is_answer, kind_named
from firmspace.crm.importing.values.cells import letters, says_nothing

# A “Status” may hold any words, and “Closed” a date.
_TELLING = {"status": kind_named, "is_won": is_answer, "is_closed": is_answer}
_NAME_PARTS = {"first_name", "last_name"}
_STREETS = {f"{prefix}address" for prefix in ADDRESSES}
_WHOLE_ADDRESS = re.compile(r"\d\w?[,\s]+([A-Z]{1,2}-)?\d{4,5} [^\W\d]")  # … 1, 01067 Dresden
_SECONDARY = {"external_id", "contact_id", "created_at", "house_number", "region", "email_consent"}
_EXPORTED_IDS = ("externalid", "externeid", "contactid", "kontaktid")


class Meanings:
    def __init__(self, table: Table, vocabulary: Vocabulary) -> None:
        self._table, self._vocabulary, self._guesses = table, vocabulary, table.fields

    def fields(self) -> list[str]:
        """A field for each column, or ""."""
        chosen = self._vocabulary.chosen_columns(self._table.headings)
        return [
            self._borne_out(at, name if at in chosen else self._own_field(at) or self._meant(at))
            for at, name in enumerate(self._guesses)
        ]

    def _own_field(self, at: int) -> str:
        """The company's custom field of that name, where a record can do without the column."""
        kind, name, heading = self._table.kind, self._guesses[at], self._table.headings[at]
        rivals = _STREETS if name in _STREETS else {name}
        is_alone = sum(each in rivals for each in self._guesses) == 1
        is_usual = name in ("phone", "address") and not self._vocabulary.rank(kind, heading)
        can_yield = name in _SECONDARY or (name in {"phone", *_STREETS} and is_alone)
        if not can_yield or is_usual or letters(heading) in _EXPORTED_IDS:
            return ""
        own = self._vocabulary.custom_field_called(kind, heading)
        return "" if own in self._guesses else own

    def _meant(self, at: int) -> str:
        name, word = self._guesses[at], letters(self._table.headings[at])
        if word in ("name", "kundenname") and name != "title":
            return self._missing_part_of_name(at) or name
        if word in ("nr", "no", "nummer") and not name and at and self._guesses[at - 1] in _STREETS:
            number = self._guesses[at - 1].removesuffix("address") + "house_number"
            return "" if number in self._guesses else number
        if name == "address_line" and word.endswith("2") and self._is_second_address(at):
            return "second_address"
        return name

    def _missing_part_of_name(self, at: int) -> str:
        """“Name” beside “Vorname” is the last name, unless it holds whole names."""
        if len(present := _NAME_PARTS.intersection(self._guesses)) != 1:
            return ""
        if self._table.kind != CONTACTS and self._guesses[at] == "" and "contact" in self._guesses:
            return ""
        other, balance = self._guesses.index(min(present)), 0
        for _number, cells in self._table:
            if cells[max(at, other) :] and cells[at] and cells[other]:
                name, part = (set(re.findall(r"\w+", folded(cells[i]))) for i in (at, other))
                balance += -1 if part < name else 1
        return (_NAME_PARTS - present).pop() if balance > 0 else ""

    def _is_second_address(self, at: int) -> bool:
        """“Street 2” is a second line, unless it has a city of its own."""
        if "second_address" in self._guesses:
            return False
        return "second_city" in self._guesses or any(map(_WHOLE_ADDRESS.search, self._cells(at)))

    def _borne_out(self, at: int, name: str) -> str:
        """The column's field, unless its cells show that the heading means something else."""
        if name not in _TELLING:
            return name
        fitting = {bool(_TELLING[name](cell)) for cell in self._cells(at)}
        if name == "status" and False in fitting and "stage" not in self._guesses:
            return "stage"
        return "" if fitting == {False} else name

    def _cells(self, at: int) -> Iterator[str]:
        cells = (cells[at] for _number, cells in self._table if cells[at:])
        return (cell for cell in cells if not says_nothing(cell))
