"""A cell is text. These are the ways in which spreadsheets and people dress it up."""

import re
import unicodedata
from functools import lru_cache
from typing import Self

from firmspace.core.text import without_umlauts
from firmspace.web.spreadsheets import unescaped

_FORCED_TEXT = re.compile(r'="([^"]*)"')  # how exports keep Excel from eating leading zeros
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u202a\u202c"
_NOTHING = {"", "-", "--", "–", "—", "n/a", "na", "n.a.", "null", "none", "nan", "k.a.", "k. a."}
_NOTHING |= {"(no value)", "(kein wert)"}  # in HubSpot's reports

UNCALCULATED = "=?"  # stands for a formula whose result the workbook does not hold


class ExcelNumber(str):
    """A cell that Excel holds as a number. Its point is a decimal point, whatever it shows."""


class MaskedNumber(str):
    """A number as its format shows it, such as “01 99 00 12 34”."""

    number: ExcelNumber  # for a field that takes an amount

    @classmethod
    def of(cls, number: str, shown: str) -> Self:
        cell = cls(shown)
        cell.number = ExcelNumber(number)
        return cell


def cleaned(cell: str) -> str:
    if cell.isascii():
        cell = cell.strip()
    else:
        cell = unicodedata.normalize("NFC", cell).strip().strip(_INVISIBLE).strip()
    if cell.startswith("=") and (forced := _FORCED_TEXT.fullmatch(cell)):
        return forced[1].strip()
    return unescaped(cell)


def says_nothing(cell: str) -> bool:
    """For cells that are not free text: “None” may well be a name."""
    return cell.lower() in _NOTHING


@lru_cache(maxsize=4096)
def letters(text: str) -> str:
    """The same for headings and keywords that also differ in punctuation."""
    plain = without_umlauts(unicodedata.normalize("NFKC", text))
    return "".join(filter(str.isalnum, plain))
