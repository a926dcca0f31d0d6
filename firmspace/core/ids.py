"""Ids that arrive as text, in an address or a form."""

import re

_ID = re.compile(r"[0-9]{1,18}")  # more digits might overflow the column


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def as_id(value: object) -> int:
    """0, which no row has, for whatever is not an id."""
    return int(text) if is_id(text := str(value)) else 0
