"""Amounts have the decimals of their currency: two for EUR, none for JPY, three for KWD."""

from decimal import ROUND_HALF_UP, Decimal
from functools import cache

from babel.numbers import get_currency_precision

USUAL_DECIMALS = 2
MOST_DECIMALS = 3  # with twelve whole digits, these are the fifteen that SQLite keeps exactly

_UNITS = [Decimal(1).scaleb(-decimals) for decimals in range(MOST_DECIMALS + 1)]


@cache
def decimals_of(currency: str) -> int:
    return min(get_currency_precision(currency), MOST_DECIMALS)


def rounded(amount: Decimal, decimals: int) -> Decimal:
    return amount.quantize(_UNITS[decimals], ROUND_HALF_UP) + 0  # the sum drops the sign of -0.00


def with_decimals(amount: Decimal, decimals: int = USUAL_DECIMALS) -> Decimal:
    """Adds or drops zeros, and never rounds: an amount may be older than the company's currency."""
    for unit in _UNITS[decimals : decimals + 1] + _UNITS[USUAL_DECIMALS:]:
        if (written := amount.quantize(unit)) == amount:
            return written
    return amount
