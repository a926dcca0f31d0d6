"""What a search box finds."""

import re
from typing import TypeVar

from django.db.models import Model, Q, QuerySet

from firmspace.core.text import storable

M = TypeVar("M", bound=Model)

LONGEST_SEARCH = 200


def matching(rows: QuerySet[M], text: str, *fields: str) -> QuerySet[M]:
    """The rows that have every word of the text in one of the fields, in any case."""
    for word in storable(text[:LONGEST_SEARCH]).split():
        # SQLite's LIKE does not know that Ü is ü.
        lookup, term = ("icontains", word) if word.isascii() else ("iregex", re.escape(word))
        rows = rows.filter(Q(*((f"{field}__{lookup}", term) for field in fields), _connector=Q.OR))
    return rows
