"""A condition's numbers: a row has them in the page's language, and a rule as the API does.

For a field without a type, a value that is no number in that language is a text. So is one in
quotes, such as the article number "7.500".
"""

import re
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.numbers import looks_like_number, page_language, read_number, written
from firmspace.crm.kinds import as_number
from firmspace.events.snapshots import plain
from rules.admin.editor.rows.lists import cells_of, line_of
from rules.language.comparing import (
    LISTS,
    is_code,
    is_fraction,
    is_numeric,
    is_readable,
    is_undecided,
)
from rules.language.fields import Field

_BETWEEN = re.compile(r";|,\s")  # a comma alone belongs to a number
_CELL = re.compile(r'("(?:[^"]|"")*")|[^,\s][^,]*')
_PUNCTUATED = re.compile(r"-?[0-9]+([.,][0-9]+)+")


def as_shown(field: Field, op: str, text: str) -> str:
    if is_undecided(field.kind, op):
        return _shown_list(cells_of(text)) if op in LISTS else _shown(text)
    cells = text.split(", ") if op in LISTS else [text]
    if not (is_numeric(field.kind, op) and all(is_readable(cell, "number") for cell in cells)):
        return text
    shown = [written(as_number(cell).normalize(), page_language()) for cell in cells]
    return _with_semicolons(shown) if op in LISTS else shown[0]


def as_stored(field: Field, op: str, text: str, places: int | None) -> str:
    is_number = field.kind or looks_like_number(text)  # one without a type may be a date
    try:
        if is_undecided(field.kind, op):
            return _meant_list(text) if op in LISTS else _meant(text)
        if not (text and is_numeric(field.kind, op) and is_number):
            return text
        cells = _cells(text) if op in LISTS else [text]
        return ", ".join(plain(read_number(cell, page_language(), places)) for cell in cells)
    except ValidationError as error:
        raise ValidationError(f"{field.label}: {error.messages[0]}", "type_mismatch") from None


def _meant(text: str) -> str:
    if (inner := text.strip('"')) != text and _meant(inner) != inner:
        return text.removeprefix('"').removesuffix('"')
    if _PUNCTUATED.fullmatch(text) and not is_code(text):
        with suppress(ValidationError):
            return str(plain(read_number(text, page_language())))
    return text


def _shown(text: str) -> str:
    if is_fraction(text):
        return written(as_number(text), page_language())
    return f'"{text}"' if _meant(text) != text else text


def _meant_list(text: str) -> str:
    is_separated = _BETWEEN.search(text) or _meant(text) != text  # unlike 1,2,3
    if is_separated and all(looks_like_number(c) for c in _BETWEEN.split(text) if c.strip()):
        return line_of(_meant(cell.strip()) for cell in _cells(text))
    return _CELL.sub(lambda cell: cell[1] or _meant(cell[0].strip()), text)


def _shown_list(cells: list[str]) -> str:
    if any(map(is_fraction, cells)) and all(is_fraction(c) or c.isdecimal() for c in cells):
        return _with_semicolons([_shown(cell) for cell in cells])
    return line_of(cells, lambda cell: ";" in cell or _meant(cell) != cell)


def _with_semicolons(numbers: list[str]) -> str:
    return "; ".join(numbers) + (";" if len(numbers) == 1 and "," in numbers[0] else "")


def _cells(text: str) -> list[str]:
    if "," in text and not _BETWEEN.search(text):
        message = _("“%(text)s” could be one number or several. Put a semicolon after each.")
        raise ValidationError(message % {"text": text})
    return [cell for cell in _BETWEEN.split(text) if cell.strip()]
