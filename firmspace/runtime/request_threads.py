"""The threads of `serve`: some that work, and one more for each request that has stepped aside."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import close_old_connections, connections
from waitress.task import ThreadedTaskDispatcher

from rules.engine.faults import log_fault


@dataclass(frozen=True, slots=True)
class _Task:
    work: Callable[[], None]

    def service(self) -> None:
        try:
            close_old_connections()
            self.work()
        except Exception as error:
            log_fault("The rest of a request failed", error)


class RequestThreads(ThreadedTaskDispatcher):
    def __init__(self, working: int) -> None:
        super().__init__()
        self.working = working
        self.stand_in_for(0)

    @property
    def is_busy(self) -> bool:
        with self.lock:
            return bool(self.queue or self.active_count)

    def stand_in_for(self, waiting: int) -> None:
        self.set_thread_count(self.working + waiting)

    def submit(self, work: Callable[[], None]) -> None:
        self.add_task(_Task(work))  # type: ignore[arg-type]

    def handler_thread(self, thread_no: int) -> None:
        super().handler_thread(thread_no)
        connections.close_all()
