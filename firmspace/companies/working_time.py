"""When a company works: its week, its hours, and the public holidays where it is."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import holidays
from django.utils.translation import gettext as _
from holidays.registry import COUNTRIES

from firmspace.companies.models import Company
from firmspace.core.validation import refusal

COUNTRY_CODES = frozenset(names[1] for names in COUNTRIES.values())
_DAY, _MIDNIGHT = timedelta(days=1), time(0)


def next_working_moment(moment: datetime, company: Company) -> datetime:
    """The moment itself, if the company is at work then."""
    zone = company.zone
    day = moment.astimezone(zone).date()
    while True:
        if is_working_day(day, company):
            start, end = _shift(day, company.work_starts, company.work_ends, zone)
            if (start := max(moment, start)) < end:
                return start
        day += _DAY


def after_working(span: timedelta, moment: datetime, company: Company, limit: datetime) -> datetime:
    """The working moment by which the company has worked for so long, or else the `limit`."""
    zone = company.zone
    while (moment := next_working_moment(moment, company)) < limit:
        _start, end = _shift(company.day_of(moment), company.work_starts, company.work_ends, zone)
        if span < end - moment:
            return min(moment.astimezone(UTC) + span, limit)
        span, moment = span - (end - moment), end
    return limit


def working_day(company: Company) -> timedelta:
    """How long one is."""
    start, end = _shift(date(2000, 1, 1), company.work_starts, company.work_ends, ZoneInfo("UTC"))
    return end - start


def is_working_day(day: date, company: Company) -> bool:
    is_holiday = day in _holidays(company.country, company.state, day.year)
    return day.isoweekday() in company.working_days and not is_holiday


@lru_cache(maxsize=4000)
def _shift(day: date, starts: time, ends: time, zone: ZoneInfo) -> tuple[datetime, datetime]:
    start = datetime.combine(day, starts, zone)
    end = datetime.combine(day + _DAY if ends == _MIDNIGHT else day, ends, zone)
    # In UTC: two times of one zone are compared by the wall clock, which can show an hour twice.
    return start.astimezone(UTC), end.astimezone(UTC)


@lru_cache(maxsize=500)
def _holidays(country: str, state: str, year: int) -> frozenset[date]:
    return frozenset(holidays.country_holidays(country, state or None, year) if country else ())


def check_working_time(company: Company) -> None:
    """Refuse settings that are valid one by one, but not together."""
    for name in ("work_starts", "work_ends"):
        if getattr(company, name).tzinfo:
            message = _("Write a time such as 09:00. It is read in the company's time zone.")
            raise refusal(name, message, "invalid")
    if company.work_ends != _MIDNIGHT and company.work_ends <= company.work_starts:
        raise refusal("work_ends", _("Work must end after it starts."), "empty_working_day")
    if company.country and company.country not in COUNTRY_CODES:
        message = _("No holidays are known for “%(country)s”. Use a code such as DE.")
        raise refusal("country", message, "unknown_country", country=company.country)
    if company.state:
        _check_state(company.country, company.state)


def _check_state(country: str, state: str) -> None:
    if not country:
        raise refusal("country", _("Choose the country that this state is in."), "required")
    calendar = holidays.country_holidays(country)
    if state not in (*calendar.subdivisions, *calendar.subdivisions_aliases):
        message = _("This country has no state “%(state)s”. Leave it empty, or use: %(states)s.")
        states = ", ".join(calendar.subdivisions) or "–"
        raise refusal("state", message, "unknown_state", state=state, states=states)
