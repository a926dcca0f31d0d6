"""A workbook's cells as text. What a number means is told by its format."""

import re
from datetime import date
from decimal import Decimal
from typing import NamedTuple, Self

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from firmspace.crm.importing.files.number_masks import Mask, masked, masks_of
from firmspace.crm.importing.files.workbook_parts import YES, Parts
from firmspace.crm.importing.files.workbook_xml import Attributes, SharedTexts
from firmspace.crm.importing.values.cells import UNCALCULATED, ExcelNumber, MaskedNumber, cleaned
from firmspace.crm.importing.values.numbers import is_currency_sign

# “[$€-407]” names a currency. Text is quoted or escaped; “_€” is only a space as wide as that.
_LITERAL = re.compile(r'\[\$([^-\]]+)|\[[^\]]*|[_*].|"([^"]*)"|((?:\\\S)+)|([$€£¥])')


class Format(NamedTuple):
    is_date: bool = False
    is_duration: bool = False
    width: int = 0  # to which it pads with zeros
    currency: str = ""
    masks: tuple[Mask, ...] = ()

    @classmethod
    def of(cls, code: str) -> Self:
        width = len(code) if set(code) == {"0"} else 0
        currency = _currency(code)
        masks = () if width or currency else masks_of(code)
        return cls(is_date_format(code), is_timedelta_format(code), width, currency, masks)


GENERAL = Format()


def _currency(code: str) -> str:
    for named, *literal in _LITERAL.findall(code):
        text = "".join(literal).replace("\\", "").strip(" ()+-")
        if named or is_currency_sign(text):
            return str(named or text)
    return ""


class CellReader:
    def __init__(self, texts: SharedTexts, parts: Parts) -> None:
        self._texts, self._epoch, self._is_calculated = texts, parts.epoch, parts.is_calculated
        codes = parts.number_formats()
        by_code = {code: Format.of(code) for code in set(codes)}
        self._formats = {str(at): by_code[code] for at, code in enumerate(codes)}

    def text(self, cell: Attributes, value: str, has_formula: bool) -> str:
        kind = cell.get("t", "n")
        if has_formula and self._lacks_result(kind, value):
            return UNCALCULATED
        if not value or value.isspace():
            return ""
        match kind:
            case "n":
                return self._number(float(value), self._formats.get(cell.get("s", "0"), GENERAL))
            case "b":
                return "true" if value.strip().lower() in YES else "false"
            case "d":
                return value.partition("T")[0]
            case "s":
                value = self._texts[int(value)]
        return cleaned(_unescaped(value) if "_x" in value else value)

    def _lacks_result(self, kind: str, value: str) -> bool:
        """Libraries write none, or a zero in its place. An empty text is a result."""
        return kind == "n" and (not value or (value == "0" and not self._is_calculated))

    def _number(self, value: float, shown: Format) -> str:
        if shown.is_date:
            try:
                moment = from_excel(value, self._epoch, timedelta=shown.is_duration)
            except (OverflowError, ValueError):
                return "#VALUE!"
            return moment.isoformat()[:10] if isinstance(moment, date) else str(moment)
        # Excel keeps 15 digits. With more, the exponent shows that the rest is lost.
        number = f"{value:.15g}"
        if abs(value) < 10**15:
            number = f"{Decimal(number):f}"
        if shown.masks and number.isdecimal():
            return MaskedNumber.of(number, masked(int(number), shown.masks))
        return ExcelNumber(f"{number.zfill(shown.width)} {shown.currency}".strip())


def _unescaped(text: str) -> str:
    """An emoji is escaped as the two halves that it has in UTF-16."""
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
