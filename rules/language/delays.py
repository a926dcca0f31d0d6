"""How long after its event a job is due: `now`, or an amount and a unit such as `45m` or `3d`.

The units `wh` and `wd` are working hours and working days.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _, ngettext

from firmspace.companies.models import Company
from firmspace.companies.working_time import after_working, working_day

TIERS = ("now", "1h", "1d", "3d")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
LONGEST = timedelta(days=3650)


@dataclass(frozen=True)
class Delay:
    amount: int
    unit: str

    @classmethod
    @lru_cache(maxsize=256)
    def parse(cls, text: str) -> "Delay":
        if text == "now":
            return cls(0, "m")
        match = re.fullmatch(r"([1-9][0-9]{0,6})([mhd]|w[hd])", text)
        if not match or int(match[1]) * _UNITS[match[2][-1]] > LONGEST:
            message = _(
                "Write “now”, or a delay of up to ten years such as 45m, 1h or 3d. "
                "Working hours and days are 4wh and 2wd."
            )
            raise ValidationError(message, "invalid_delay")
        return cls(int(match[1]), match[2])

    @cached_property
    def span(self) -> timedelta:
        return self.amount * _UNITS[self.unit[-1]]

    @cached_property
    def is_working_time(self) -> bool:
        return self.unit.startswith("w")

    def end(self, moment: datetime, company: Company) -> datetime:
        """However little the company works, no delay lasts longer than the longest."""
        if not self.is_working_time:
            return self.after(moment, company.zone)
        span = self.amount * working_day(company) if self.unit == "wd" else self.span
        return after_working(span, moment, company, moment + LONGEST)

    def after(self, moment: datetime, zone: tzinfo) -> datetime:
        """Days keep the time on the wall when the clocks change; hours are elapsed time."""
        start = moment.astimezone(zone if self.unit == "d" else UTC)
        return (start + self.span).astimezone(UTC)

    @property
    def length(self) -> str:
        n = self.amount
        phrases = {
            "m": ngettext("%(n)d minute", "%(n)d minutes", n),
            "h": ngettext("%(n)d hour", "%(n)d hours", n),
            "d": ngettext("%(n)d day", "%(n)d days", n),
            "wh": ngettext("%(n)d working hour", "%(n)d working hours", n),
            "wd": ngettext("%(n)d working day", "%(n)d working days", n),
        }
        return phrases[self.unit] % {"n": n}

    def __str__(self) -> str:
        n = self.amount
        if n == 0:
            return _("immediately")
        phrases = {
            "m": ngettext("after %(n)d minute", "after %(n)d minutes", n),
            "h": ngettext("after %(n)d hour", "after %(n)d hours", n),
            "d": ngettext("after %(n)d day", "after %(n)d days", n),
            "wh": ngettext("after %(n)d working hour", "after %(n)d working hours", n),
            "wd": ngettext("after %(n)d working day", "after %(n)d working days", n),
        }
        return phrases[self.unit] % {"n": n}


def validate_delay(text: str) -> None:
    Delay.parse(text)
