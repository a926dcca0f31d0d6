import re
from collections.abc import Iterable
from typing import Any

from django import forms


def sent_rows(keys: Iterable[str], name: str, first: str = "field") -> list[str]:
    """How the inputs of each row begin, in order. Every row has one that ends in `first`."""
    found = (re.fullmatch(rf"({name}-([0-9]{{1,6}}))-{first}", key) for key in keys)
    return [match[1] for match in sorted(filter(None, found), key=lambda match: int(match[2]))]


class RowsField(forms.JSONField):
    """Its widget gives rows. It is JSON only in the hidden copy of what the page showed."""

    def bound_data(self, data: Any, initial: Any) -> Any:
        return data
