"""What to make of an exception that nobody planned for."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import connection

from firmspace.core.trouble import cause_of, is_database_trouble as is_database_trouble
from rules.models import Job

logger = logging.getLogger("rules.engine")

P = ParamSpec("P")
T = TypeVar("T")


def outlasting_database_trouble(record: Callable[P, T]) -> Callable[P, T]:
    """For recording a call's result: if that is given up, a known outcome becomes unknown."""

    @wraps(record)
    def patient(*args: P.args, **kwargs: P.kwargs) -> T:
        for pause in (0.1, 1, 2, 4, 8, 16):
            try:
                return record(*args, **kwargs)
            except Exception as error:
                if not is_database_trouble(error):
                    raise
            connection.close()
            time.sleep(pause)
        return record(*args, **kwargs)

    return patient


@contextmanager
def contained(what: str) -> Iterator[None]:
    """For work that comes up in every sweep: if it raised, no company's jobs would ever run."""
    try:
        yield
    except Exception as error:
        if is_database_trouble(error):
            raise
        log_fault(what, error)


def ids_of(job: Job) -> dict[str, object]:
    """What a log line says of a job."""
    ids = {name: getattr(job, name) for name in ("company_id", "rule_id", "event_id")}
    return ids | {"job_id": job.pk, "trace_id": job.event.trace_id}


def log_fault(what: str, error: BaseException, job: Job | None = None) -> None:
    """A bug is logged with its place but not its text, which may quote a customer's.

    Trouble with the database or the disk is no bug, so there only the cause matters.
    """
    if not (cause := cause_of(error)):
        cause = f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"
    logger.error("%s: %s", what, cause, extra=ids_of(job) if job else None)
