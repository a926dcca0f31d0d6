"""The rows of an Excel workbook."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from string import digits
from zipfile import ZipFile

from django.utils.translation import gettext as _
from openpyxl.utils import column_index_from_string

from firmspace.crm.importing.choices import FileRefused
from firmspace.crm.importing.files.text_file import FIRST_ROWS, LONGEST_ROW, Rows
from firmspace.crm.importing.files.workbook_cells import CellReader
from firmspace.crm.importing.files.workbook_parts import Parts, TooLarge
from firmspace.crm.importing.files.workbook_xml import Cell, SharedTexts, sheet_rows

MB = 2**20
MAX_SHEETS, MAX_TEXTS, MAX_OTHER = 1000 * MB, 100 * MB, 10 * MB  # unpacked
MAX_RATIO = 100  # real workbooks unpack to about ten times their size


def workbook_rows(
    path: Path,
    name: str,
    score: Callable[[Rows], tuple],
    sheets: list[str],
    hidden: list[str] | None = None,
) -> Iterator[list[str]]:
    """Of the named sheet, or the best one. Fills `sheets`, that one first, and `hidden`."""
    try:
        with ZipFile(path) as archive:
            total = sum(part.file_size for part in archive.infolist())
            if total > min(MAX_SHEETS, MAX_OTHER + MAX_RATIO * path.stat().st_size):
                raise TooLarge(total)
            book = _Book(parts := Parts(archive, MAX_OTHER))
            if hidden is not None:
                hidden += parts.hidden_sheets()
            wanted = [title for title in book.visible if name in ("", title)]
            if name and not wanted:
                message = _("The workbook has no sheet “%(name)s”.") % {"name": name}
                raise FileRefused(message, "sheet")
            best = max(wanted, key=lambda title: score(islice(book.rows(title), FIRST_ROWS))[0])
            sheets += [best, *(title for title in book.visible if title != best)]
            yield from book.rows(best)
    except FileRefused:
        raise
    except TooLarge as part:
        message = _("The workbook unpacks to %(size)d MB, which is too large. Save it as CSV.")
        raise FileRefused(message % {"size": part.size // MB}) from None
    except Exception as error:  # the archive and the parsers each have their own
        message = _("The file is damaged, or not an Excel workbook. Save it as XLSX or CSV.")
        raise FileRefused(message) from error


class _Book:
    def __init__(self, parts: Parts) -> None:
        self._parts, self.visible, texts = parts, parts.visible_sheets(), SharedTexts()
        if name := parts.find("sharedStrings"):
            with parts.open(name, MAX_TEXTS) as xml:
                texts.load(xml)
        self._cells = CellReader(texts, parts)

    def rows(self, title: str) -> Iterator[list[str]]:
        """With the empty ones, which the file leaves out."""
        number = size = 0
        with self._parts.open(self.visible[title], MAX_SHEETS) as xml:
            for attributes, cells in sheet_rows(xml):
                previous, number = number, int(float(attributes.get("r", number + 1)))
                for _gap in range(previous + 1, number):
                    yield []
                row = self._row(cells)
                size += sum(map(len, row))  # one shared text can fill any number of cells
                if size > MAX_SHEETS:
                    raise TooLarge(size)
                yield row

    def _row(self, cells: list[Cell]) -> list[str]:
        row: list[str] = []
        column = size = 0
        for cell, value, has_formula in cells:
            address = cell.get("r")
            column = column_index_from_string(address.rstrip(digits)) if address else column + 1
            if text := self._cells.text(cell, value, has_formula):
                if (size := size + len(text)) > LONGEST_ROW:
                    raise ValueError("A row is far too long.")
                row += [""] * (column - len(row))
                row[column - 1] = text
        return row
