"""When the other CRMs are read: every minute, and when a due job needs a fresh look."""

from collections import deque
from collections.abc import Callable
from datetime import datetime
from functools import partial
from math import inf
from time import monotonic
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.connectors.budget import USUAL_PAUSE
from firmspace.connectors.inward.polling import poll, take_turn
from firmspace.connectors.models import CrmConnection
from firmspace.core.locks import paced_transaction
from firmspace.runtime.readers import LOOKS, PATIENCE, POLLS, Readers
from rules.engine.enqueue.carry_rule import forget_failures
from rules.engine.executors.fresh_look import awaiting, look_for_awaiting
from rules.engine.results.crm_health import may_call, reporting
from rules.engine.results.outcomes import Tally

TURN_SECONDS = 30  # then a first sync lets the others go first
MOST_ROUNDS = 50  # each of a workflow's steps in a row needs a look of its own


def sync_now(only: Company | None = None) -> list[dict[str, Any]]:
    """One whole round of each connection, due or not, and what has come of it."""
    results = []
    for connection in _connections(only):
        changed, error = _sync(connection, None, inf)
        about = {"company": connection.company.slug, "kind": connection.kind}
        results.append(about | {"changed": changed, "error": error})
    return results


def start_syncs(only: Company | None = None) -> None:
    """For a process that stays. It waits for no CRM, so a silent one delays no later round."""
    _start_syncs(POLLS, timezone.now(), only)


def start_fresh_looks(only: Company | None = None) -> None:
    """For a process that stays, too."""
    _start_looks(LOOKS, only, lambda freed: None)


def with_syncs(run_jobs: Callable[[], Tally], only: Company | None) -> Tally:
    """For cron: first it reads the CRMs that would fall due before it comes again.

    The jobs do not wait for a slow one. They are run again once that has been read.
    """
    _start_syncs(readers := Readers(), timezone.now() + USUAL_PAUSE, only)
    tally = Tally() if readers.wait(PATIENCE) else run_jobs()
    readers.wait()
    return tally + run_jobs()


def with_fresh_looks(
    run_jobs: Callable[[], Tally], only: Company | None, until: float = inf
) -> Tally:
    """For a process that does not stay: it reads what its jobs wait for, and runs them again.

    Once `until` has passed on the monotonic clock, it begins no further round.
    """
    tally, readers = run_jobs(), Readers()
    news: deque[int] = deque()
    for _round in range(MOST_ROUNDS if only is None or only.is_connected else 0):
        _start_looks(readers, only, news.append)
        if not (freed := readers.wait_for(lambda: sum(news.pop() for _ in range(len(news))))):
            break
        waited = min(freed, tally["queued"])  # they are counted when they run
        tally = tally - Tally(claimed=waited, queued=waited) + run_jobs()
        if monotonic() >= until:
            break
    readers.wait()
    return tally


def _start_syncs(readers: Readers, due_by: datetime, only: Company | None) -> None:
    for due in _connections(only).filter(state__due_at__lte=due_by):
        readers.start(due.company_id, "the CRM", partial(_sync, due, due_by, TURN_SECONDS))


def _start_looks(readers: Readers, only: Company | None, tell: Callable[[int], None]) -> None:
    """`tell` hears how many of a company's jobs can go on."""

    def look(company: Company) -> None:
        tell(look_for_awaiting(company))

    for company in Company.objects.filter(pk__in=awaiting(only).values("company")):
        readers.start(company.pk, "the CRM", partial(look, company))


def _connections(only: Company | None) -> QuerySet[CrmConnection]:
    rows = CrmConnection.objects.of_one_or_all(only).select_related("company", "state")
    return rows.order_by("pk") if only is None or only.is_connected else rows.none()


def _sync(connection: CrmConnection, due_by: datetime | None, seconds: float) -> tuple[int, str]:
    """How many records it has changed, and what has stopped it."""
    if not settings.OUTBOUND:
        return 0, _("Whoever runs Firmspace has switched off all calls to other systems.")
    if not may_call(connection):
        return 0, connection.dependency.message
    if not take_turn(connection, due_by):
        return 0, ""
    changed = 0
    with reporting(connection) as calls:
        changed = poll(connection, seconds)
    with paced_transaction(), connection.company.locale():
        forget_failures(connection.company)
    return changed, calls.failure.message if calls.failure else ""
