"""How long after its event a job is due: `now`, or an amount and a unit such as `45m` or `3d`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _, ngettext

TIERS = ("now", "1h", "1d", "3d")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_LONGEST = timedelta(days=3650)


@dataclass(frozen=True)
class Delay:
    amount: int
    unit: str

    @classmethod
    @lru_cache(maxsize=256)
    def parse(cls, text: str) -> "Delay":
        if text == "now":
            return cls(0, "m")
        match = re.fullmatch(r"([1-9][0-9]{0,6})([mhd])", text)
        if not match or int(match[1]) * _UNITS[match[2]] > _LONGEST:
            message = _("Write “now”, or a delay of up to ten years such as 45m, 1h or 3d.")
            raise ValidationError(message, "invalid_delay")
        return cls(int(match[1]), match[2])

    @cached_property
    def span(self) -> timedelta:
        return self.amount * _UNITS[self.unit]

    def after(self, moment: datetime, zone: tzinfo) -> datetime:
        """Days keep the time on the wall when the clocks change; hours are elapsed time."""
        start = moment.astimezone(zone if self.unit == "d" else UTC)
        return (start + self.span).astimezone(UTC)

    def __str__(self) -> str:
        n = self.amount
        if n == 0:
            return _("immediately")
        phrases = {
            "m": ngettext("after %(n)d minute", "after %(n)d minutes", n),
            "h": ngettext("after %(n)d hour", "after %(n)d hours", n),
            "d": ngettext("after %(n)d day", "after %(n)d days", n),
        }
        return phrases[self.unit] % {"n": n}


def validate_delay(text: str) -> None:
    Delay.parse(text)
