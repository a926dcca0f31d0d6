"""When a timetable's rounds begin. The engine and all simulations ask here."""

from calendar import monthrange
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count
from typing import Any, Self

from rules.triggers.dates.date_reached import USUAL_TIME

DAY, WEEK, MONTH = "day", "week", "month"
LAST = -1  # of the days of a month


@dataclass(frozen=True, slots=True)
class RuleTimetable:
    every: str
    on: tuple[int, ...]  # weekdays, of which 1 is Monday, or days of the month
    at: time
    over: str = ""  # the name of a scope, if it is about records
    digest: bool = False

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Self:
        on, at = tuple(params.get("on") or [1]), time.fromisoformat(params.get("at", USUAL_TIME))
        return cls(params["every"], on, at, params.get("over", ""), params.get("digest", False))

    def moment(self, day: date, zone: tzinfo) -> datetime:
        """A time that the clocks skip comes an hour later. Of one that they repeat, the first."""
        return datetime.combine(day, self.at, zone).astimezone(UTC)

    def after(self, moment: datetime, zone: tzinfo) -> Iterator[datetime]:
        """Without end."""
        return (at for at in self._walk(moment, 1, zone) if at > moment)

    def latest(self, moment: datetime, zone: tzinfo) -> datetime:
        return next(at for at in self._walk(moment, -1, zone) if at <= moment)

    def _walk(self, start: datetime, step: int, zone: tzinfo) -> Iterator[datetime]:
        days = (start.astimezone(zone).date() + timedelta(n) for n in count(0, step))
        return (self.moment(day, zone) for day in days if self._falls_on(day))

    def _falls_on(self, day: date) -> bool:
        if self.every == MONTH:
            last = monthrange(day.year, day.month)[1]
            return day.day in {last if n == LAST else min(n, last) for n in self.on}
        return self.every == DAY or day.isoweekday() in self.on
