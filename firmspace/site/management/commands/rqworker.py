import time
from contextlib import nullcontext, suppress
from typing import Any

from django_rq.management.commands import rqworker
from redis import RedisError
from rq.exceptions import StopRequested

from firmspace.runtime.periodic import running_periodic_tasks
from firmspace.runtime.workers.wakeups import LOCAL, OUTSIDE
from firmspace.runtime.workers.worker import Worker
from firmspace.site.management.base import database_errors_explained, require_redis, require_schema


class Command(rqworker.Command):
    help = "Work the queues `local` and `outside`, or those named. Needs REDIS_URL."
    requires_system_checks = ()  # they would load every page and the API

    def handle(self, *queues: str, **options: Any) -> None:
        require_redis()
        with database_errors_explained():
            require_schema()
        if options["verbosity"] == 1:
            options["verbosity"] = 0  # rq would log every tick
        # `outside` first: its wake-ups only start threads, and so take no time.
        queues = queues or (OUTSIDE, LOCAL)
        with running_periodic_tasks() if LOCAL in queues else nullcontext():
            if options["burst"] or options["max_jobs"] or options["max_idle_time"]:
                super().handle(*queues, **options)
            else:
                self._work_until_stopped(queues, options)

    def _work_until_stopped(self, queues: tuple[str, ...], options: dict[str, Any]) -> None:
        """rq waits for Redis only while idle; a worker that loses it during a wake-up quits."""
        while not Worker.asked_to_stop:
            # django-rq turns a lost connection into an exit.
            with suppress(RedisError, SystemExit, StopRequested):
                super().handle(*queues, **options)
            with suppress(RedisError, StopRequested):  # from the last worker's signal handler
                time.sleep(0 if Worker.asked_to_stop else Worker.max_connection_wait_time)
