"""CSV downloads that Excel opens with a double click, and never runs."""

import csv
import re
from collections import UserString
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import get_language

from firmspace.core.numbers import page_language, written

# Also after apostrophes, so that one can always be taken off again.
_FORMULA = re.compile(r"['\s]*[-=+@＝＋－＠]")


def csv_download(filename: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    write_csv(response, rows)
    return response


def write_csv(file: Any, rows: Iterable[Iterable[object]]) -> None:
    file.write("\ufeff")  # without the mark, Excel does not read UTF-8
    # Where the comma is the decimal sign, Excel expects semicolons.
    delimiter = ";" if get_language() == "de" else ","
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_inert, row) for row in rows)


def number_cell(number: Decimal) -> UserString:
    """Not a str, because a text that begins with a minus is escaped."""
    padding = "0" if number.as_tuple().exponent == -3 else ""  # or it might be read as thousands
    return UserString(written(number, page_language()) + padding)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """A cell as it was before it was made inert."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
