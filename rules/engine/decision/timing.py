"""When a rule's work is due. No effects, no queries."""

from datetime import datetime, timedelta

from firmspace.companies.models import Company
from firmspace.companies.working_time import is_working_day, next_working_moment
from rules.language.delays import Delay
from rules.models import Rule


def due_time(rule: Rule, happened_at: datetime, company: Company) -> datetime:
    return acting_time(rule, Delay.parse(rule.delay).end(happened_at, company), company)


def acting_time(rule: Rule, moment: datetime, company: Company) -> datetime:
    """The first moment from this one on at which the rule may act. A run can begin at any."""
    must_wait = rule.working_hours and not rule.is_workflow
    return next_working_moment(moment, company) if must_wait else moment


def planned_time(rule: Rule, due: datetime, now: datetime) -> datetime:
    """The due time, unless working hours keep the job waiting for longer."""
    at = acting_time(rule, max(due, now), rule.company)
    return at if at > max(due, now) else due


def is_very_late(rule: Rule, since: datetime, now: datetime, company: Company) -> bool:
    """Days on which the rule may not act do not count, or every weekend would make a mail late."""
    excess = now - since - timedelta(hours=rule.late_after_hours)
    if rule.working_hours and excess > timedelta():
        first, last = company.day_of(since), company.day_of(now)
        days = (first + timedelta(days=n) for n in range((last - first).days))
        excess -= timedelta(days=sum(not is_working_day(day, company) for day in days))
    return excess > timedelta()
