"""The buttons "Run now", "Postpone" and "Cancel", wherever they are, and what they answer."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.utils.translation import ngettext_lazy

from firmspace.web.access import MemberRequest
from rules.engine import by_hand
from rules.engine.queue.transitions import UNSENT
from rules.models import Job, RunStatus, Status
from rules.models.rule import WAIT

_MADE_DUE = ngettext_lazy(
    "%(count)d job was made due now. Its status says what came of it.",
    "%(count)d jobs were made due now. Their status says what came of them.",
    "count",
)
_CANCELLED = ngettext_lazy(
    "%(count)d job was cancelled.", "%(count)d jobs were cancelled.", "count"
)
_POSTPONED = ngettext_lazy(
    "%(count)d job was postponed.", "%(count)d jobs were postponed.", "count"
)
_NOT_EARLIER = ngettext_lazy(
    "%(count)d job was not waiting for an earlier time, and was left as it is.",
    "%(count)d jobs were not waiting for an earlier time, and were left as they are.",
    "count",
)
_IN_DOUBT = ngettext_lazy(
    "%(count)d job may have been sent already. It is not tried again, and waits in the inbox.",
    "%(count)d jobs may have been sent already. They are not tried again, and wait in the inbox.",
    "count",
)
_PASSED_OVER = ngettext_lazy(
    "%(count)d job was not waiting, and was left as it is.",
    "%(count)d jobs were not waiting, and were left as they are.",
    "count",
)
_WAITS_ENDED = ngettext_lazy(
    "That ends %(count)d wait, as if its time had run out.",
    "That ends %(count)d waits, as if their time had run out.",
    "count",
)
RUNS_STOPPED = ngettext_lazy(
    "That has stopped %(count)d run.", "That has stopped %(count)d runs.", "count"
)


def run_now(request: MemberRequest, jobs: QuerySet[Job]) -> None:
    selected = jobs.count()
    waits = jobs.filter(status=Status.QUEUED, rule__action=WAIT).count()
    made_due = by_hand.run_now(request.actor, jobs)
    _say(request, messages.SUCCESS, _MADE_DUE, made_due)
    _say(request, messages.INFO, _WAITS_ENDED, waits)
    _say(request, messages.WARNING, _PASSED_OVER, selected - made_due)


def postpone(request: MemberRequest, jobs: QuerySet[Job], until: datetime) -> None:
    selected = jobs.count()
    postponed = by_hand.postpone(request.actor, jobs, until)
    _say(request, messages.SUCCESS, _POSTPONED, postponed)
    _say(request, messages.WARNING, _NOT_EARLIER, selected - postponed)


def cancel(request: MemberRequest, jobs: QuerySet[Job]) -> None:
    """Only what still waits: since the page was shown, a job may have been sent."""
    selected = jobs.count()
    # By id, because `jobs` may be filtered by the status that is about to change.
    doubtful = list(jobs.filter(UNSENT, in_doubt=True).values_list("pk", flat=True))
    steps = jobs.filter(UNSENT, run__status=RunStatus.RUNNING).count()
    stopped = by_hand.cancel(request.actor, jobs.filter(UNSENT))
    unknown = Job.objects.of(request.company).filter(pk__in=doubtful, status=Status.UNKNOWN).count()
    _say(request, messages.SUCCESS, _CANCELLED, stopped - unknown)
    _say(request, messages.INFO, RUNS_STOPPED, min(steps, stopped))
    _say(request, messages.WARNING, _IN_DOUBT, unknown)
    _say(request, messages.WARNING, _PASSED_OVER, selected - stopped)


def _say(request: MemberRequest, level: int, sentence: Any, count: int) -> None:
    if count > 0:
        messages.add_message(request, level, sentence % {"count": count})
