"""The rows of an Excel workbook."""

import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from string import digits
from typing import IO, Any
from zipfile import ZipFile

from django.utils.translation import gettext as _
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils import column_index_from_string
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS
from openpyxl.xml.functions import fromstring

from firmspace.crm.importing.choices import Refused
from firmspace.crm.importing.text_file import FIRST_ROWS, LONGEST_ROW, Rows
from firmspace.crm.importing.workbook_cells import CellReader
from firmspace.crm.importing.workbook_xml import Cell, SharedTexts, sheet_rows

MB = 2**20
MAX_SHEETS, MAX_TEXTS, MAX_OTHER = 1000 * MB, 100 * MB, 10 * MB  # unpacked
MAX_RATIO = 100  # real workbooks unpack to about ten times their size

warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops


def workbook_rows(
    path: Path, name: str, score: Callable[[Rows], tuple], sheets: list[str]
) -> Iterator[list[str]]:
    """Of the named sheet, or the one that scores best. Fills `sheets`, that one first."""
    try:
        _refuse_bombs(path)
        with path.open("rb") as file:
            book = _Book(file)
            wanted = [title for title in book.visible if name in ("", title)]
            if not wanted:
                message = _("The workbook has no sheet “%(name)s”.") % {"name": name}
                raise Refused(message, "sheet")
            best = max(wanted, key=lambda title: score(islice(book.rows(title), FIRST_ROWS))[0])
            sheets += [best, *(title for title in book.visible if title != best)]
            yield from book.rows(best)
    except Refused:
        raise
    except Exception as error:  # openpyxl raises whatever its parsers do
        message = _("The file is damaged, or not an Excel workbook. Save it as XLSX or CSV.")
        raise Refused(message) from error


def _refuse_bombs(path: Path) -> None:
    """The sizes are those that the archive declares; `zipfile` unpacks no more than that."""
    with ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        total = sum(part.file_size for part in archive.infolist())
    # Sheets are streamed, but all else is held in memory.
    limits = {"/worksheets/": MAX_SHEETS, "sharedStrings": MAX_TEXTS, "calcChain": MAX_TEXTS}
    too_large = (
        part.file_size > next((n for word, n in limits.items() if word in part.filename), MAX_OTHER)
        for part in parts
    )
    if total > min(MAX_SHEETS, MAX_OTHER + MAX_RATIO * path.stat().st_size) or any(too_large):
        raise _too_large(total)


def _too_large(size: int) -> Refused:
    message = _("The workbook unpacks to %(size)d MB, which is too large. Save it as CSV.")
    return Refused(message % {"size": size // MB})


class _Book:
    """openpyxl reads the small parts, which say where the sheets are and what styles there are."""

    def __init__(self, file: IO[bytes]) -> None:
        reader = ExcelReader(file, read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        self._archive = archive = reader.archive
        self.visible = {
            sheet.name: link.target
            for sheet, link in reader.parser.find_sheets()
            if sheet.state == "visible" and link.Type.endswith("/worksheet")
        }
        texts, styles = SharedTexts(), Stylesheet()
        if part := reader.package.find(SHARED_STRINGS):
            with archive.open(part.PartName.removeprefix("/")) as xml:
                texts.load(xml)
        if ARC_STYLE in reader.valid_files:
            tree: Any = fromstring(archive.read(ARC_STYLE))
            styles = Stylesheet.from_tree(tree)
        self._cells = CellReader(texts, styles, reader.wb.epoch)

    def rows(self, title: str) -> Iterator[list[str]]:
        """With the empty ones, which the file leaves out."""
        number = size = 0
        with self._archive.open(self.visible[title]) as xml:
            for attributes, cells in sheet_rows(xml):
                previous, number = number, int(float(attributes.get("r", number + 1)))
                for _gap in range(previous + 1, number):
                    yield []
                row = self._row(cells)
                size += sum(map(len, row))  # one shared text can fill any number of cells
                if size > MAX_SHEETS:
                    raise _too_large(size)
                yield row

    def _row(self, cells: list[Cell]) -> list[str]:
        row: list[str] = []
        column = size = 0
        for cell, value in cells:
            address = cell.get("r")
            column = column_index_from_string(address.rstrip(digits)) if address else column + 1
            if value and (text := self._cells.text(cell, value)):
                if (size := size + len(text)) > LONGEST_ROW:
                    raise ValueError("A row is far too long.")
                row += [""] * (column - len(row))
                row[column - 1] = text
        return row
