"""The mail that has gone out and that a simulation adds, for the limits that count mail."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from datetime import datetime
from functools import cached_property
from typing import Any

from firmspace.companies.models import Company
from rules.engine.decision import answers, caps
from rules.models import Job

Times = dict[object, list[datetime]]  # by rule, by recipient, and by the two together


class MailLog:
    """Time does not go back. A simulation without mail reads nothing."""

    def __init__(self, company: Company, now: datetime) -> None:
        self._company, self._now = company, now

    def add(self, job: Job, recipients: str, at: datetime) -> None:
        _note(self._times, job.rule_id, recipients, at)

    def count(self, job: Job, recipients: str, now: datetime) -> tuple[int, int]:
        """A `caps.MailCount`."""
        to_each = (self._since(a, now - caps.RECIPIENT_SPAN) for a in _addresses(recipients))
        return self._since(job.rule_id, now - caps.RULE_SPAN), max(to_each)

    def has_answered(self, job: Job, recipient: str, now: datetime) -> bool:
        times = self._times[job.rule_id, recipient.lower()]
        return bisect_left(times, answers.midnight(job, now)) < len(times)

    def _since(self, key: object, moment: datetime) -> int:
        return len(self._times[key]) - bisect_right(self._times[key], moment)

    @cached_property
    def _times(self) -> Times:
        times: Times = defaultdict(list)
        sent: Any = caps.counted_mail(self._company, self._now).order_by("sent_at")
        for rule_id, recipient, at in sent.values_list("job__rule", "recipient", "sent_at"):
            _note(times, rule_id, recipient, at)
        return times


def _note(times: Times, rule_id: int, recipients: str, at: datetime) -> None:
    times[rule_id].append(at)
    for address in _addresses(recipients):
        times[address].append(at)
        times[rule_id, address].append(at)


def _addresses(recipients: str) -> list[str]:
    return recipients.lower().split(", ")
