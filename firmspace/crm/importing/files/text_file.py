"""The rows of a CSV file, whatever its encoding and separator."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from django.utils.translation import gettext as _

from firmspace.crm.importing.choices import FileRefused
from firmspace.crm.importing.values.cells import cleaned

Rows = Iterable[list[str]]

SEPARATORS = ",;\t|"
LONGEST_ROW = 2**20
FIRST_ROWS = 100  # the header is among them
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
# What Windows-1252 makes of umlauts in UTF-8, and of those of old Macs and DOS.
_GARBLED = re.compile("Ã[¤¶¼Ÿ„–œ©«]|â‚¬|[a-zA-Z][Ÿ„][a-z]|[a-z][Š”§][a-z]")


def text_rows(path: Path, encoding: str, score: Callable[[Rows], tuple]) -> Iterator[list[str]]:
    """The separator is the one under which the first rows score best."""
    encoding = encoding or _encoding_of(path)

    def merit(separator: str) -> tuple:
        rows: list[list[str]] = []
        with suppress(FileRefused):  # under the wrong separator, quotes seem out of place
            rows.extend(islice(_rows(path, encoding, separator), FIRST_ROWS))
        return score(rows)

    declared = _DECLARED.fullmatch(next(_lines(path, encoding), ""))
    separator = declared[1] if declared and declared[1] != '"' else max(SEPARATORS, key=merit)
    return _rows(path, encoding, separator)


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(200)
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if start.count(0) > len(start) / 3:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    with suppress(UnicodeError):
        for _block in _blocks(path, "utf-8"):
            pass
        return "utf-8"
    with suppress(UnicodeError):
        if not any(map(_GARBLED.search, _blocks(path, "cp1252"))):
            return "cp1252"
    raise FileRefused(_("The file is neither UTF-8 nor Windows text throughout."), "encoding")


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding) as file:
        yield from iter(partial(file.read, 2**20), "")


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            for line in iter(partial(file.readline, LONGEST_ROW + 1), ""):
                if line != "\x1a":  # how DOS ends a file
                    yield line.replace("\r\r\n", "\r\n")
    except (UnicodeError, LookupError):
        message = _("The file cannot be read as %(encoding)s.") % {"encoding": encoding}
        raise FileRefused(message, "encoding") from None


def _rows(path: Path, encoding: str, separator: str) -> Iterator[list[str]]:
    row_text, number = "", 1
    padding = re.compile(rf'" +(?={re.escape(separator)}|\s*$)')
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=separator != " ")

    def lines() -> Iterator[str]:
        nonlocal row_text
        for line in _lines(path, encoding):
            row_text += line
            if len(row_text) > LONGEST_ROW:
                raise csv.Error
            yield line

    try:
        for cells in reader(lines()):
            # A stray quote swallows the rows after it. Only the strict reader notices that,
            # but it also minds spaces after a closing quote.
            if row_text.count('"') % 2 or len(row_text.splitlines()) > 1:
                list(reader([padding.sub('"', row_text)], strict=True))
            yield [cleaned(cell) for cell in cells]
            row_text, number = "", number + 1
    except csv.Error:
        message = _("Row %(row)d has a quotation mark that is never closed, or is far too long.")
        raise FileRefused(message % {"row": number}) from None
