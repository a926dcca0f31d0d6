"""Sweeps in the background of a web server, so that one process is a whole installation."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connection

from firmspace.monitoring import heartbeats
from firmspace.runtime.periodic import running_periodic_tasks
from rules.engine.executors.callers import Callers
from rules.engine.faults import log_fault
from rules.engine.sweep import tick

PAUSE = 0.5  # seconds between sweeps that find nothing
PAUSE_AFTER_A_FAULT = 5


@contextmanager
def ticking() -> Iterator[None]:
    """Leaving the block waits for the calls that are under way."""
    stopping = threading.Event()
    thread = threading.Thread(target=_tick_until, args=[stopping], name="ticker")
    with running_periodic_tasks():
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()


def _tick_until(stopping: threading.Event) -> None:
    with Callers() as callers:
        while not stopping.wait(_sweep(callers)):
            pass
        callers.stop()
    connection.close()


def _sweep(callers: Callers) -> float:
    """Returns how long to pause."""
    try:
        close_old_connections()
        tally = tick(callers.start)
        heartbeats.beat(heartbeats.SWEEP)
        return 0 if tally else PAUSE
    except Exception as error:
        log_fault("A sweep failed", error)
        return PAUSE_AFTER_A_FAULT
