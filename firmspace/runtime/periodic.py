"""Work that comes round again and again, apart from the jobs and never in their way.

To add one, write a function that takes a company, or None for all, and list it in `SHORT_TASKS`.
Several processes may run it at once, so the interval only saves work: it guarantees nothing.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import close_old_connections, connection

from firmspace.companies.models import Company
from firmspace.crm.importing.uploads import discard_old_uploads, resume_uploads
from firmspace.monitoring.alerts import watch_rates
from firmspace.people.notification_mail import mail_notifications
from firmspace.runtime.crm_sync import start_fresh_looks, start_syncs
from firmspace.runtime.daily.schedule import start_daily_runs
from firmspace.runtime.mail_reading import start_readings
from firmspace.runtime.readers import STANDING
from rules.approvals.recheck import recheck_approvals
from rules.approvals.reminders import remind_and_expire
from rules.engine.faults import log_fault
from rules.inbox.mending import release_mended_invoices
from rules.inbox.outages import keep_incidents_true
from rules.inbox.unread import tend_holds
from rules.workflows.advancing import catch_up_with_mail

PeriodicTask = Callable[[Company | None], object]

PAUSE = 1  # seconds
GRACE_FOR_LONG_TASKS = 2  # they commit as they go, and the next process carries on

SHORT_TASKS: dict[PeriodicTask, timedelta] = {
    keep_incidents_true: timedelta(seconds=10),
    tend_holds: timedelta(seconds=10),
    release_mended_invoices: timedelta(minutes=1),
    catch_up_with_mail: timedelta(minutes=1),
    recheck_approvals: timedelta(minutes=1),
    remind_and_expire: timedelta(minutes=1),
    watch_rates: timedelta(minutes=1),
    mail_notifications: timedelta(minutes=1),
    discard_old_uploads: timedelta(hours=1),
}

# These can take minutes. A process that stays runs each apart from all other work; `sweep` none.
LONG_TASKS: dict[PeriodicTask, timedelta] = {
    start_daily_runs: timedelta(minutes=1),
    start_readings: timedelta(seconds=10),
    start_syncs: timedelta(seconds=2),
    start_fresh_looks: timedelta(),
    resume_uploads: timedelta(seconds=10),
}


class PeriodicTasks:
    """Remembers when each task is next due. In a new one, all are."""

    def __init__(self, tasks: dict[PeriodicTask, timedelta] | None = None) -> None:
        self._tasks = SHORT_TASKS if tasks is None else tasks
        self._due_at: dict[PeriodicTask, float] = {}

    def run_due(self, only: Company | None = None) -> None:
        """A task that fails is logged, stops no other, and comes round as usual."""
        for task, interval in self._tasks.items():
            if task in self._due_at and time.monotonic() < self._due_at[task]:
                continue
            try:
                task(only)
            except Exception as error:
                log_fault(f"The periodic task {task.__name__} failed", error)
            self._due_at[task] = time.monotonic() + interval.total_seconds()


@contextmanager
def running_periodic_tasks() -> Iterator[None]:
    """In the background of a process that stays."""
    stopping = threading.Event()

    def keep(tasks: PeriodicTasks) -> None:
        while not stopping.wait(PAUSE):
            close_old_connections()
            tasks.run_due()
        connection.close()

    threads = [threading.Thread(target=keep, args=[PeriodicTasks()], name="periodic")]
    threads += [
        threading.Thread(target=keep, args=[PeriodicTasks({task: interval})], daemon=True)
        for task, interval in LONG_TASKS.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join(GRACE_FOR_LONG_TASKS if thread.daemon else None)
        for readers in STANDING:
            readers.wait(GRACE_FOR_LONG_TASKS)
