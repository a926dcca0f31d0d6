"""Dates as people and programs write them, in English and German."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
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
        text, clock = _split(cell)
        family, candidates = _candidates(text)
        readings = {}
        for convention, (year, month, day) in candidates.items():
            with suppress(ValueError, OverflowError):
                if 1900 <= year < 2200:
                    readings[convention] = self._local(date(year, month, day), clock)
        return family, readings

    def moment(self, cell: str) -> datetime | None:
        """Like `read`, with the time of day. Noon stands in for one that is missing."""
        if (day := self.read(cell)) is None:
            return None
        noon, clock = datetime.combine(day, time(12), self._zone), _split(cell)[1]
        with suppress(ValueError):
            return datetime.combine(day, self._at(day, clock).timetz()) if clock else noon
        return noon

    def _local(self, day: date, clock: re.Match[str] | None) -> date:
        """A moment with an offset falls on the company's day."""
        return self._at(day, clock).date() if clock and clock["offset"] else day

    def _at(self, day: date, clock: re.Match[str]) -> datetime:
        """In the company's zone. Midnight stands for a plain date."""
        hour, offset = int(clock["hour"]), clock["offset"]
        if clock["half"]:
            hour = hour % 12 + 12 * (clock["half"].lower() == "pm")
        text = f"{day}T{hour:02}:{clock['minute']}"
        if not offset or text.endswith("00:00"):
            return datetime.fromisoformat(text).replace(tzinfo=self._zone)
        moment = datetime.fromisoformat(text + ("Z" if offset.isalpha() else offset))
        return moment.astimezone(self._zone)


def _split(cell: str) -> tuple[str, re.Match[str] | None]:
    """The date, and the time of day after it."""
    text = " ".join(cell[:80].split())
    clock = _TIME.search(text) if ":" in text else None
    return text[: clock.start()] if clock else text, clock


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
