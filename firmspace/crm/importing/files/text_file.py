"""The rows of a CSV file, whatever its encoding and separator."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from django.utils.translation import gettext as _

from firmspace.crm.importing.choices import FileRefused
from firmspace.crm.importing.files.encodings import encoding_of
from firmspace.crm.importing.values.cells import cleaned

Rows = Iterable[list[str]]

SEPARATORS = ",;\t|"
LONGEST_ROW = 2**20
FIRST_ROWS = 100  # the header is among them
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


def text_rows(path: Path, encoding: str, score: Callable[[Rows], tuple]) -> Iterator[list[str]]:
    """The separator is the one under which the first rows score best."""
    encoding = encoding or encoding_of(path)

    def merit(separator: str) -> tuple:
        rows: list[list[str]] = []
        with suppress(FileRefused):  # under the wrong separator, quotes seem out of place
            rows.extend(islice(_rows(path, encoding, separator), FIRST_ROWS))
        return score(rows)

    declared = _DECLARED.fullmatch(next(_lines(path, encoding), ""))
    separator = declared[1] if declared and declared[1] != '"' else max(SEPARATORS, key=merit)
    return _rows(path, encoding, separator)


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
