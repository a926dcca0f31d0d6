"""The header and the records among a file's rows, which also hold titles, totals and gaps."""

import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from django.utils.translation import gettext as _

from firmspace.core.locks import in_turns
from firmspace.core.text import one_line
from firmspace.crm.importing.choices import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, FileRefused
from firmspace.crm.importing.columns import Vocabulary
from firmspace.crm.importing.files.encodings import WESTERN, encoding_of
from firmspace.crm.importing.files.header import HeaderCandidate, find_header
from firmspace.crm.importing.files.text_file import FIRST_ROWS, Rows, text_rows
from firmspace.crm.importing.values.cells import letters

MAX_LINES = 2**21  # with the empty ones
LONGEST_FOOTER = 20
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum|(gesamt|zwischen|end)?summe|(ins)?gesamt(ergebnis|betrag)?)"
    r"\s*(\(.*\))?\s*:?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]{4}|@")

Row = tuple[int, list[str]]  # numbered as a spreadsheet shows it

PAGE = 50  # rows: pickling each alone is slow


class Table:
    """Reads the file once, and keeps its records in `spool` to go through them again."""

    def __init__(
        self, path: Path, vocabulary: Vocabulary, spool: IO[bytes], code_page: str = WESTERN
    ) -> None:
        self.sheets: list[str] = []
        self.hidden_sheets: list[str] = []
        self.passed_over: list[tuple[int, str]] = []
        self.assumed_encoding = ""  # a code page, which the file itself cannot confirm
        self._vocabulary, self._spool = vocabulary, Spool(spool)
        rows = _numbered(self._rows_of(path, code_page))
        top = list(islice(rows, FIRST_ROWS))
        if not top:
            raise FileRefused(_("The file is empty."))
        start, has_header = find_header([cells for _number, cells in top], vocabulary)
        header = top[start]
        if not has_header:
            header = header[0] - 1, [""] * max(len(cells) for _number, cells in top)
        self.headings = [one_line(cell, 200) for cell in header[1]]
        self.kind = vocabulary.kind_of(self.headings)
        # A sheet may have columns to the right of its last heading, and only its rows will tell.
        unheaded = [""] * (MAX_COLUMNS - len(self.headings)) if self.sheets else []
        self.fields = vocabulary.fields_of(self.kind, self.headings + unheaded)
        self._pass_over(top[:start])
        widths = self._keep(self._records(header, chain(top[start + has_header :], rows)))
        self.count = len(self._spool)
        usual = max(widths, key=widths.__getitem__, default=0)
        self._width = max(len(self.headings), usual)
        if self.sheets:
            self.headings += [""] * (max(widths, default=0) - len(self.headings))
            self.fields = vocabulary.fields_of(self.kind, self.headings)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._spool)

    def title(self, at: int) -> str:
        """What a column is called in a report."""
        return self.headings[at] or f"#{at + 1}"

    def overflows(self, cells: list[str]) -> bool:
        """A separator inside a value has pushed the cells after it to the right."""
        return not self.sheets and (len(cells) > self._width or any(cells[len(self.headings) :]))

    def _rows_of(self, path: Path, code_page: str) -> Rows:
        choices = self._vocabulary.choices
        if path.stat().st_size > MAX_BYTES:
            raise FileRefused(_("A file can have 100 MB at most. Split it."))
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PK\x03\x04":
            # Most processes never need its libraries.
            from firmspace.crm.importing.files.workbook import workbook_rows

            return workbook_rows(path, choices.sheet, self._score, self.sheets, self.hidden_sheets)
        if start == b"\xd0\xcf\x11\xe0":
            raise FileRefused(_("This is an old or protected Excel file. Save it as XLSX or CSV."))
        encoding = choices.encoding or encoding_of(path, code_page)
        if encoding == code_page and not choices.encoding:
            self.assumed_encoding = encoding
        return text_rows(path, encoding, self._score)

    def _score(self, rows: Rows) -> tuple[int, int]:
        return max(
            (HeaderCandidate(cells, self._vocabulary).merit for cells in rows), default=(0, 0)
        )

    def _records(self, header: Row, rows: Iterable[Row]) -> Iterator[Row]:
        """A lone cell that is set apart from the records is a footer, unless more follow it."""
        last, words = header[0], list(map(letters, header[1]))
        footer: list[Row] = []
        gaps = records = 0
        for row in rows:
            number, cells = row
            if self._is_total(cells) or (
                any(words) and letters(cells[0]) == words[0] and list(map(letters, cells)) == words
            ):
                self._pass_over([row])
                continue
            apart = number > last + 1 and gaps < records / 2  # unless every row has a gap above
            short = len(cells) == 1 and not self.sheets
            lone = len(words) > 1 and not any(cells[1:])
            if lone and (apart or (short and records)) and len(footer) < LONGEST_FOOTER:
                footer.append(row)
                continue
            yield from footer
            yield row
            gaps, records, last, footer = gaps + (number > last + 1), records + 1, number, []
        self._pass_over(footer)

    def _is_total(self, cells: list[str]) -> bool:
        """“Total” with nothing but figures beside it, or an amount all on its own."""
        first, *others = filter(None, cells)
        if self.fields[cells.index(first) :][:1] == ["amount"]:
            if not others:
                return True
            first, *others = others
        return bool(_TOTAL.fullmatch(first)) and not any(map(_WORD.search, others))

    def _pass_over(self, rows: Iterable[Row]) -> None:
        self.passed_over += [(number, one_line(" ".join(cells), 80)) for number, cells in rows]

    def _keep(self, records: Iterable[Row]) -> Counter[int]:
        widths: Counter[int] = Counter()
        for count, row in enumerate(in_turns(records, 500), 1):
            if count > MAX_ROWS:
                raise _too_many_rows()
            widths[len(row[1])] += 1
            self._spool.append(row)
        return widths


def _numbered(rows: Rows) -> Iterator[Row]:
    """Those that are not empty."""
    for number, cells in enumerate(rows, 1):
        if number > MAX_LINES:
            raise _too_many_rows()
        if len(cells) > MAX_COLUMNS:
            raise FileRefused(_("A file can have 2,000 columns at most."))
        if any(cells):
            yield number, cells


def _too_many_rows() -> FileRefused:
    return FileRefused(_("A file can have 500,000 rows at most. Split it."))


class Spool:
    """Rows in a temporary file, so that a file is parsed once and memory stays flat."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._pages = file, 0
        self._latest: list[Row] = []

    def __len__(self) -> int:
        return self._pages * PAGE + len(self._latest)

    def __iter__(self) -> Iterator[Row]:
        """Once all are there, and one pass at a time."""
        self._file.seek(0)
        for _page in range(self._pages):
            yield from pickle.load(self._file)
        yield from self._latest

    def append(self, row: Row) -> None:
        self._latest.append(row)
        if len(self._latest) == PAGE:
            pickle.dump(self._latest, self._file)
            self._pages, self._latest = self._pages + 1, []
