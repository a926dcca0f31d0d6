"""Number formats that lay digits out as a phone number, a postcode or an id."""

import operator
import re
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(\d+)\]")
_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_DIGITS = ("0", "#")
_OF_QUANTITIES = {".", ",", "%", "E", "e", "@", "?"}  # unless they are quoted


class Mask(NamedTuple):
    """One section of a format: the part between semicolons."""

    tokens: tuple[str, ...]

    def admits(self, number: int) -> bool:
        conditions = filter(None, map(_CONDITION.fullmatch, self.tokens))
        return all(_COMPARISONS[found[1]](number, int(found[2])) for found in conditions)

    def fill(self, number: int) -> str:
        """From the right. The leftmost place takes all digits that are left over."""
        digits, shown = str(number or ""), ""
        places = sum(token in _DIGITS for token in self.tokens)
        for token in reversed(self.tokens):
            if token in _DIGITS:
                places -= 1
                digits, taken = (digits[:-1], digits[-1:]) if places else ("", digits)
                shown = (taken or token.strip("#")) + shown
            else:
                shown = _literal(token) + shown
        return " ".join(shown.split())


def masks_of(code: str) -> tuple[Mask, ...]:
    """The sections for positive numbers. None if the format shows the digits as they are."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code.replace("General", "0")):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    conditional = sum(any(map(_CONDITION.fullmatch, tokens)) for tokens in sections)
    masks = tuple(Mask(tuple(tokens)) for tokens in sections[: conditional + 1])
    is_quantity = any(_OF_QUANTITIES.intersection(mask.tokens) for mask in masks)
    return masks if not is_quantity and any(map(_dresses_digits, masks)) else ()


def masked(number: int, masks: tuple[Mask, ...]) -> str:
    return next((mask.fill(number) for mask in masks if mask.admits(number)), str(number))


def _dresses_digits(mask: Mask) -> bool:
    """It puts something before or between them. A unit after them is no part of the value."""
    has_digits = any(token in _DIGITS for token in mask.tokens)
    return has_digits and not all(mask.fill(int(n)).startswith(n) for n in ("1", "1" * 15))


def _literal(token: str) -> str:
    if token[0] == '"':
        return token[1:-1]
    return "" if token[0] in "[_*" else token[-1]
