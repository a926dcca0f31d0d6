"""A condition's numbers: a row has them in the page's language, and a rule as the API does."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.numbers import looks_like_number, page_language, read_number, written
from firmspace.crm.kinds import as_number
from firmspace.events.snapshots import plain
from rules.language.comparing import is_numeric, is_readable
from rules.language.fields import Field

_BETWEEN = re.compile(r";|,\s")  # a comma alone belongs to a number


def as_shown(field: Field, op: str, text: str) -> str:
    cells = text.split(", ") if op == "in" else [text]
    if not (is_numeric(field.kind, op) and all(is_readable(cell, "number") for cell in cells)):
        return text
    return "; ".join(written(as_number(cell).normalize(), page_language()) for cell in cells)


def as_stored(field: Field, op: str, text: str, places: int | None) -> str:
    is_number = field.kind or looks_like_number(text)  # one without a type may be a date
    if not (text and is_numeric(field.kind, op) and is_number):
        return text
    try:
        cells = _cells(text) if op == "in" else [text]
        return ", ".join(plain(read_number(cell, page_language(), places)) for cell in cells)
    except ValidationError as error:
        raise ValidationError(f"{field.label}: {error.messages[0]}", "type_mismatch") from None


def _cells(text: str) -> list[str]:
    if "," in text and not _BETWEEN.search(text):
        message = _("“%(text)s” could be one number or several. Put a semicolon after each.")
        raise ValidationError(message % {"text": text})
    return [cell for cell in _BETWEEN.split(text) if cell.strip()]
