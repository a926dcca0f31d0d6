"""Numbers and amounts as people write them."""

import re
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_currency_symbol, is_currency

from firmspace.crm.importing.values.cells import ExcelNumber
from firmspace.crm.importing.values.spelling import Spelling

POINT, COMMA = "point", "comma"
_CONVENTIONS = {".": POINT, ",": COMMA}

_DRESSED = re.compile(r"([^0-9]*?)([.,]?[0-9](?:[0-9.,' ]*[0-9])?)([^0-9]*)")
_WITH_CENTS = re.compile(r"[0-9]{1,15}([.,])[0-9]{1,2}")  # the usual case
_SCIENTIFIC = re.compile(r"-?[0-9]([.,][0-9]{1,20})?[eE][-+]?[0-9]{1,2}")
_PLAIN = str.maketrans("\xa0\u202f\u2009’−–", "   '--")
_PLAIN |= {code + 0xFEE0: code for code in b"0123456789.,-"}  # full-width, as typed in Japan
_WORDS = {"EURO": "EUR", "EUROS": "EUR", "US-DOLLAR": "USD", "US DOLLAR": "USD", "US$": "USD"}
_WORDS |= {"FR.": "CHF", "SFR.": "CHF", "€": "EUR", "£": "GBP", "ZŁ": "PLN", "KČ": "CZK"}
_SHARED_SIGNS = {"$": "USD CAD AUD NZD SGD HKD MXN", "¥": "JPY CNY", "KR": "SEK NOK DKK ISK"}


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    """Thousands in threes, or as in India in twos before the last three."""
    grouped = rf"[1-9]\d{{0,2}}(?P<g>[{group}' ])(?:(?:\d{{3}}(?P=g))*|(?:\d\d(?P=g))+)\d{{3}}"
    return re.compile(rf"(?P<whole>\d*|{grouped})(?:[{decimal}](?P<part>\d+))?")


_GRAMMARS = {POINT: _grammar(".", ","), COMMA: _grammar(",", ".")}


class Numbers(Spelling[Decimal]):
    choice = "decimal"

    def __init__(self, chosen: str = "", *, is_whole: bool = False) -> None:
        """In a currency without decimals, “1,500” leaves no doubt."""
        super().__init__(chosen)
        self._is_whole = is_whole and not chosen

    def readings(self, cell: str) -> tuple[str, dict[str, Decimal]]:
        if found := _WITH_CENTS.fullmatch(cell):
            convention = "" if isinstance(cell, ExcelNumber) else _CONVENTIONS[found[1]]
            return "", {convention: Decimal(cell.replace(",", "."))}
        if _SCIENTIFIC.fullmatch(cell):
            number = Decimal(cell.replace(",", "."))
            # From twelve digits on, Excel saves a rounded number in this form.
            return "", {"": number} if isinstance(cell, ExcelNumber) or abs(number) < 10**11 else {}
        sign, digits, _currency = _undressed(cell)
        if not digits:
            return "", {}
        if isinstance(cell, ExcelNumber) or digits.isdecimal():
            return "", {"": Decimal(sign + digits)}
        readings = {}
        for convention, grammar in _GRAMMARS.items():
            if found := grammar.fullmatch(digits):
                whole = re.sub(r"\D", "", found["whole"])
                readings[convention] = Decimal(f"{sign}{whole}.{found['part'] or ''}")
        if self._is_whole and len(readings) > 1:
            return "", {"": max(readings.values(), key=abs)}
        return "", readings


def currency_in(cell: str) -> str:
    return "" if _WITH_CENTS.fullmatch(cell) else _undressed(cell)[2]


@lru_cache(maxsize=16)
def _undressed(cell: str) -> tuple[str, str, str]:
    """Sign, digits and currency. No digits if anything else is there, such as the k of 12k."""
    found = _DRESSED.fullmatch(cell.translate(_PLAIN)) if len(cell) < 60 else None
    if not found:
        return "", "", ""
    before, digits, after = found.groups()
    if after[:2] in (",-", ".-"):  # 1.200,- has no cents
        digits, after = f"{digits}{after[0]}00", after[1:].lstrip("-")
    if "(" in before and ")" in after:  # a bookkeeper's minus
        before, after = before.replace("(", "-", 1), after.replace(")", "", 1)
    around = f"{before} {after}".replace("+", "", 1)
    currency = around.replace("-", "", 1).strip()
    if currency and not is_currency_sign(currency):
        return "", "", ""
    return "-" if "-" in around else "", digits, currency


@lru_cache(maxsize=256)
def is_currency_sign(text: str) -> bool:
    text = text.upper()
    known = text in _WORDS or text in _SHARED_SIGNS or is_currency(text)
    return known or bool(re.fullmatch(r"[A-Z]{0,2}[$₹₺₽₩₪]", text))


@lru_cache(maxsize=256)
def means_currency(text: str, code: str) -> bool:
    text = text.upper()
    own = (code, get_currency_symbol(code, "en").upper())
    if text in own or _WORDS.get(text) == code or code in _SHARED_SIGNS.get(text, ""):
        return True
    # Some exports write “Euro (EUR)” or “EUR - Euro”.
    return code in re.findall(r"\b[A-Z]{3}\b", text)
