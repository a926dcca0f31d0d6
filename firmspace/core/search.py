"""What a search box finds."""

import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse, groupby
from typing import TypeVar

from django.db.models import Model, Q, QuerySet

from firmspace.core.text import storable

M = TypeVar("M", bound=Model)

LONGEST_SEARCH = 200
_SHORTEST_NUMBER = 3  # fewer digits are part of nearly every phone number

_PART_OF_A_NUMBER = re.compile(r"[0-9()+/.–-]+")
# No country's code begins another's, so these tell where it ends. Germans write "+49 (0)89".
_COUNTRY = "[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[0-9]{3}"
_DIALLED = re.compile(rf"(?:00(?P<country>{_COUNTRY})0?|0)(?P<rest>[0-9]+)")


def matching(rows: QuerySet[M], text: str, *fields: str) -> QuerySet[M]:
    """The rows that have every word of the text in one of the fields, in any case.

    In a field called `phone`, a number is found however either of the two is written.
    """
    words = storable(text[:LONGEST_SEARCH]).split()
    for is_number, group in groupby(words, lambda word: bool(_PART_OF_A_NUMBER.fullmatch(word))):
        run = list(group)
        found = Q(*(_has_word(fields, word) for word in run))
        rows = rows.filter(found | _has_number(fields, "".join(run)) if is_number else found)
    return rows


def _has_word(fields: Sequence[str], word: str) -> Q:
    if len(word) < _SHORTEST_NUMBER:
        fields = list(filterfalse(_is_phone, fields))
    # SQLite's LIKE does not know that Ü is ü.
    lookup, term = ("icontains", word) if word.isascii() else ("iregex", re.escape(word))
    return _in_any(fields, lookup, term)


def _has_number(fields: Sequence[str], number: str) -> Q:
    digits = re.sub(r"\D", "", number.replace("+", "00"))
    phones = filter(_is_phone, fields) if len(digits) >= _SHORTEST_NUMBER else ()
    return _in_any(phones, "regex", _spellings(digits))


def _is_phone(field: str) -> bool:
    return field.rpartition("__")[2] == "phone"


def _in_any(fields: Iterable[str], lookup: str, term: str) -> Q:
    return Q(Q(pk__in=[]), *((f"{field}__{lookup}", term) for field in fields), _connector=Q.OR)


def _spellings(digits: str) -> str:
    """A pattern for the number with any separators, and as dialled at home or from abroad."""
    if not (dialled := _DIALLED.fullmatch(digits)):
        return r"\D*".join(digits)
    country = dialled["country"] or r"\d{1,3}"
    return r"\D*".join([rf"(0|(\+|00) ?{country})", *dialled["rest"]])
