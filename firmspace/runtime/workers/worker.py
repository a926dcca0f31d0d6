import logging
from typing import Any, ClassVar

from django.db import close_old_connections
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import InvalidJobOperation, NoSuchJobError
from rq.job import Job

from rules.engine.executors.callers import Callers
from rules.engine.faults import log_fault

logger = logging.getLogger(__name__)


def _explained(error: BaseException | None) -> bool:
    """If all that has happened is that Redis lost a wake-up, say so in one line."""
    if is_lost := isinstance(error, RedisError | InvalidJobOperation | NoSuchJobError):
        logger.warning("Redis is away or was emptied (%s). No job is lost.", type(error).__name__)
    return is_lost


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """rq logs a traceback for whatever ends its loop."""
    return not (record.exc_info and _explained(record.exc_info[1]))


logging.getLogger("rq.worker").addFilter(_is_worth_logging)


class Worker(SimpleWorker):
    """Does not fork, which would cost more than a batch, and keeps its callers between wake-ups."""

    _current: ClassVar["Worker | None"] = None
    asked_to_stop: ClassVar[bool] = False
    max_connection_wait_time = 2.0  # seconds between tries while Redis is away
    callers: Callers

    @classmethod
    def current(cls) -> "Worker":
        if cls._current is None:
            raise RuntimeError("Firmspace needs its own worker class; omit --worker-class.")
        return cls._current

    def queue(self, name: str) -> Queue:
        return Queue(name, connection=self.connection)

    def work(self, burst: bool = False, *args: Any, **options: Any) -> bool:
        """However the work ends, calls under way are finished and recorded first."""
        Worker._current = self
        with Callers() as self.callers:
            worked = super().work(burst, *args, **options)
            if not burst:
                self.callers.stop()
        return worked

    def request_stop(self, signum: int, frame: Any) -> None:
        Worker.asked_to_stop = True
        super().request_stop(signum, frame)

    def execute_job(self, job: Job, queue: Queue) -> None:
        close_old_connections()
        super().execute_job(job, queue)

    def handle_exception(self, job: Job, *exc_info: Any) -> None:
        if not _explained(exc_info[1]):
            log_fault(f"The wake-up {job.func_name} failed", exc_info[1])
