"""Dates as people and programs write them, in English and German."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from babel.dates import get_day_names, get_month_names

from firmspace.crm.importing.values.spelling import Spelling

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_LOCALES = ("en", "en_GB", "de", "de_AT")
_TIME = re.compile(
    r"(?:T|,? (?:at |um )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)?(?: uhr| ?CES?T| ?MES?Z)? ?(?P<offset>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d)\2(\d\d)|(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
# Not 27-03-04, whose year may be at either end.
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)")
_SERIAL = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")  # Excel's count of days, from 1954 to 2119
_EXCEL_EPOCH = date(1899, 12, 30)


class Dates(Spelling[date]):
    choice = "dates"
    customary = {".": DAY_FIRST}

    def __init__(self, zone: ZoneInfo, chosen: str = "") -> None:
        super().__init__(chosen)
        self._zone = zone

    def readings(self, cell: str) -> tuple[str, dict[str, date]]:
        text = " ".join(cell[:80].split())
        time = _TIME.search(text) if ":" in text else None
        family, candidates = _candidates(text[: time.start()] if time else text)
        readings = {}
        for convention, (year, month, day) in candidates.items():
            with suppress(ValueError, OverflowError):
                if 1900 <= year < 2200:
                    readings[convention] = self._local(date(year, month, day), time)
        return family, readings

    def _local(self, day: date, time: re.Match[str] | None) -> date:
        """A moment with an offset falls on the company's day. Midnight stands for a plain date."""
        if not time or not time["offset"]:
            return day
        hour = int(time["hour"])
        if time["half"]:
            hour = hour % 12 + 12 * (time["half"].lower() == "pm")
        if (hour, time["minute"]) == (0, "00"):
            return day
        offset = "Z" if time["offset"].isalpha() else time["offset"]
        moment = datetime.fromisoformat(f"{day}T{hour:02}:{time['minute']}{offset}")
        return moment.astimezone(self._zone).date()


@lru_cache(maxsize=4096)  # a file has far fewer days than rows
def _candidates(text: str) -> tuple[str, dict[str, tuple[int, ...]]]:
    if found := _YEAR_FIRST.fullmatch(text):
        return "", {"": tuple(int(part) for part in found.groups("") if part.isdecimal())}
    if found := _YEAR_LAST.fullmatch(text):
        year, first, second = _year(found[4]), int(found[1]), int(found[3])
        return found[2], {DAY_FIRST: (year, second, first), MONTH_FIRST: (year, first, second)}
    if found := _SERIAL.fullmatch(text):
        return "", {"": (_EXCEL_EPOCH + timedelta(int(found[1]))).timetuple()[:3]}
    return "", _with_month_name(text.lower())


def _with_month_name(text: str) -> dict[str, tuple[int, ...]]:
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    words = [word for word in re.findall(r"[^\W\d]+", text) if word not in _filler()]
    numbers = re.findall(r"\d+", text)
    if len(words) != 1 or words[0] not in _months() or len(numbers) != 2:
        return {}
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return {"": (_year(year), _months()[words[0]], int(day))} if len(year) in (2, 4) else {}


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)


@cache
def _months() -> dict[str, int]:
    return {"mrz": 3, "maerz": 3} | {
        name.lower().rstrip("."): number
        for locale in _LOCALES
        for names in (
            get_month_names("wide", "format", locale),
            get_month_names("abbreviated", "format", locale),
            get_month_names("abbreviated", "stand-alone", locale),
        )
        for number, name in names.items()
    }


@cache
def _filler() -> set[str]:
    return {"of", "den"} | {
        name.lower().rstrip(".")
        for locale in _LOCALES
        for names in (
            get_day_names("wide", locale=locale),
            get_day_names("abbreviated", locale=locale),
        )
        for name in names.values()
    }
