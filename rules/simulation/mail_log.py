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

    def add(self, job: Job, recipient: str, at: datetime) -> None:
        _note(self._times, job.rule_id, recipient, at)

    def count(self, job: Job, recipient: str, now: datetime) -> tuple[int, int]:
        """A `caps.MailCount`."""
        by_rule, to_recipient = self._times[job.rule_id], self._times[recipient.lower()]
        return (
            len(by_rule) - bisect_right(by_rule, now - caps.RULE_SPAN),
            len(to_recipient) - bisect_right(to_recipient, now - caps.RECIPIENT_SPAN),
        )

    def has_answered(self, job: Job, recipient: str, now: datetime) -> bool:
        times = self._times[job.rule_id, recipient.lower()]
        return bisect_left(times, answers.midnight(job, now)) < len(times)

    @cached_property
    def _times(self) -> Times:
        times: Times = defaultdict(list)
        sent: Any = caps.counted_mail(self._company, self._now).order_by("sent_at")
        for rule_id, recipient, at in sent.values_list("job__rule", "recipient", "sent_at"):
            _note(times, rule_id, recipient, at)
        return times


def _note(times: Times, rule_id: int, recipient: str, at: datetime) -> None:
    for key in rule_id, recipient.lower(), (rule_id, recipient.lower()):
        times[key].append(at)
