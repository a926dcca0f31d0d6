"""Runs the periodic tasks in the background of a process that stays."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connection

from firmspace.runtime.periodic import LONG_TASKS, Timetable

PAUSE = 1  # seconds
GRACE_FOR_LONG_TASKS = 2  # they commit as they go, and the next process carries on


@contextmanager
def running_periodic_tasks() -> Iterator[None]:
    stopping = threading.Event()

    def keep(rota: Timetable) -> None:
        while not stopping.wait(PAUSE):
            close_old_connections()
            rota.run_due()
        connection.close()

    threads = [threading.Thread(target=keep, args=[Timetable()], name="periodic")]
    threads += [
        threading.Thread(target=keep, args=[Timetable({task: interval})], daemon=True)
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
