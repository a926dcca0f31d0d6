"""A workbook's cells as text. What a number means is told by its format."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple, Self

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from firmspace.crm.importing.cells import ExcelNumber, cleaned
from firmspace.crm.importing.workbook_xml import Attributes, SharedTexts

_CURRENCY = re.compile(r'\[\$([^-\]]+)|"\s*([A-Z]{3})\s*"|(?<!\[)([$€£¥])')


class Format(NamedTuple):
    is_date: bool = False
    is_duration: bool = False
    width: int = 0  # to which it pads with zeros
    currency: str = ""

    @classmethod
    def of(cls, code: str) -> Self:
        found = _CURRENCY.search(code)
        currency = "".join(found.groups("")) if found else ""
        width = len(code) if set(code) == {"0"} else 0
        return cls(is_date_format(code), is_timedelta_format(code), width, currency)


GENERAL = Format()


class CellReader:
    def __init__(self, texts: SharedTexts, styles: Stylesheet, epoch: datetime) -> None:
        self._texts, self._epoch = texts, epoch
        codes = BUILTIN_FORMATS | styles.custom_formats
        by_id = {number: Format.of(code) for number, code in codes.items()}
        self._formats = {
            str(at): by_id.get(style.numFmtId, GENERAL)
            for at, style in enumerate(styles.cellXfs.xf)
        }

    def text(self, cell: Attributes, value: str) -> str:
        match cell.get("t", "n"):
            case "n":
                return self._number(float(value), self._formats.get(cell.get("s", "0"), GENERAL))
            case "b":
                return "true" if int(value) else "false"
            case "d":
                return value.partition("T")[0]
            case "s":
                value = self._texts[int(value)]
        return cleaned(unescape(value))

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
        return ExcelNumber(f"{number.zfill(shown.width)} {shown.currency}".strip())
