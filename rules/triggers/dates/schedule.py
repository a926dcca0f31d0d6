"""When a time rule fires for a record. The timers, the forecast and the backtest all ask here."""

from calendar import isleap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta, tzinfo
from itertools import zip_longest

from rules.language.delays import Delay

TICK = timedelta.resolution


@dataclass(frozen=True, slots=True)
class Reading:
    """From `at` on, a record's date had this value."""

    value: date | None
    at: datetime
    # False for what rules and quiet imports write: that never fires for a moment already past.
    catches_up: bool = True


@dataclass(frozen=True, slots=True)
class Schedule:
    """What a time rule's parameters mean."""

    field: str  # the path of the date, such as "deal.close_date"
    days: int
    at: time | None = None  # for a date without a time of its own; None is midnight
    include_past: bool = False
    yearly: bool = False  # on the date, and again on each of its anniversaries

    def moment(self, value: date | None, zone: tzinfo) -> datetime | None:
        """The occurrence itself. There is none without a date, or beyond the calendar's ends."""
        if value is None:
            return None
        try:
            if isinstance(value, datetime):
                return Delay(self.days, "d").after(value, zone)
            day = value + timedelta(self.days)
            return datetime.combine(day, self.at or time.min, zone).astimezone(UTC)
        except OverflowError:
            return None

    def occasion(self, value: date, at: datetime, zone: tzinfo) -> date:
        """The day that a timer ringing at this time is about: the date, or its last anniversary."""
        passed = (day for day, moment in self._anniversaries(value, at, zone) if moment <= at)
        return max(passed, default=value)

    def next_moment(self, value: date | None, since: datetime, zone: tzinfo) -> datetime | None:
        """Of a yearly date, the first from then on. Any other has only one, which may be past."""
        if value is None or not self.yearly:
            return self.moment(value, zone)
        return next(
            (at for _day, at in self._anniversaries(value, since, zone) if at >= since), None
        )

    def due_if_found(self, value: date | None, start: datetime, zone: tzinfo) -> datetime | None:
        """For a date that was there when the rule started."""
        moment = self.next_moment(value, start, zone)
        if moment is None or moment >= start:
            return moment
        return start if self.include_past else None

    def due_if_entered(self, reading: Reading, zone: tzinfo) -> datetime | None:
        """For a date that was written while the rule was on.

        "The day before the close date" is still wanted for a deal that is entered that afternoon
        or on the date itself, but not for one that closed last year.
        """
        if self.yearly and reading.value:
            latest = replace(reading, value=self.occasion(reading.value, reading.at, zone))
            due = replace(self, yearly=False).due_if_entered(latest, zone)
            return due or self.next_moment(reading.value, reading.at + TICK, zone)
        value, moment = reading.value, self.moment(reading.value, zone)
        if value is None or moment is None or moment > reading.at:
            return moment
        is_today = moment >= datetime.combine(reading.at.astimezone(zone), time.min, zone)
        day = value.astimezone(zone).date() if isinstance(value, datetime) else value
        in_time = is_today or (self.days < 0 and reading.at.astimezone(zone).date() <= day)
        return reading.at if in_time and reading.catches_up else None

    def firings(
        self, readings: Sequence[Reading], start: datetime, end: datetime, zone: tzinfo
    ) -> Iterator[tuple[date, datetime]]:
        """Each value of one record's date that fires a rule that is on from `start`, and when."""
        fired = set()
        for reading, later in zip_longest(readings, readings[1:]):
            if reading.at < start:
                due = self.due_if_found(reading.value, start, zone)
            else:
                due = self.due_if_entered(reading, zone)
            while reading.value and due and due <= end and (later is None or due < later.at):
                if (occasion := self.occasion(reading.value, due, zone)) not in fired:
                    fired.add(occasion)
                    yield reading.value, due
                due = self.next_moment(reading.value, due + TICK, zone) if self.yearly else None

    def _anniversaries(
        self, value: date, around: datetime, zone: tzinfo
    ) -> Iterator[tuple[date, datetime]]:
        """Those whose moments lie just before and after that time, in order, with the moments."""
        if not self.yearly:
            return
        first = max((around - timedelta(self.days)).year - 2, value.year)
        for year in range(first, min(first + 4, MAXYEAR) + 1):
            is_missing = (value.month, value.day) == (2, 29) and not isleap(year)
            day = date(year, value.month, value.day - is_missing)
            if moment := self.moment(day, zone):
                yield day, moment


def stamp(value: date | None) -> str:
    """Names an occurrence in a timer, an event and a once-key."""
    if isinstance(value, datetime):
        value = value.astimezone(UTC)
    return value.isoformat() if value else ""


def stamped(text: str) -> date:
    """The value that a stamp names."""
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
