"""A throw-away installation to measure. Enter it before importing any model."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import django
from django.core.management import call_command
from django.db import connection
from redis import Redis
from rq import Worker

from firmspace.isolation import use_temporary_data
from tests.servers.postgres import Postgres
from tests.servers.product import MANAGE
from tests.servers.programs import unwind_when_stopped, wait_until
from tests.servers.redis import RedisServer


@contextmanager
def installation(*, postgres: bool) -> Iterator[None]:
    """Both databases write durably, as they would in production."""
    unwind_when_stopped()
    use_temporary_data("firmspace-bench-")
    os.environ["DJANGO_SETTINGS_MODULE"] = "firmspace.settings"
    with ExitStack() as stack:
        if postgres:
            os.environ["DATABASE_URL"] = stack.enter_context(Postgres(durable=True)).url()
        django.setup()
        call_command("migrate", verbosity=0)
        yield
        connection.close()


def use_database(name: str, *, copy_of: str | None = None) -> None:
    """From here on, for this process and those it starts. The first is named `postgres`."""
    if connection.vendor == "sqlite":
        _use_file(name, copy_of)
        return
    if copy_of:
        use_database("template1")  # nobody may be connected to what is copied
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of}")
    connection.close()
    connection.settings_dict["NAME"] = name
    os.environ["DATABASE_URL"] = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}"


def _use_file(name: str, copy_of: str | None) -> None:
    """SQLite's databases lie side by side. This process alone changes over."""
    folder = Path(connection.settings_dict["NAME"]).parent
    connection.close()
    if copy_of:
        shutil.copy(folder / copy_of, folder / name)
    connection.settings_dict["NAME"] = str(folder / name)


@contextmanager
def running(*arguments: str, **environment: str) -> Iterator[subprocess.Popen]:
    """One of the product's commands, in a process of its own."""
    command, env = [*MANAGE, *arguments], os.environ | environment
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def rq_workers(count: int) -> Iterator[list[subprocess.Popen]]:
    """With their Redis and their `rqcron`, and ready for work."""
    with RedisServer() as redis, ExitStack() as stack:
        commands = ["rqworker"] * count + ["rqcron"]
        started = [stack.enter_context(running(name, REDIS_URL=redis.url)) for name in commands]
        with Redis.from_url(redis.url) as client:
            wait_until(lambda: Worker.count(connection=client) == count)
            wait_until(lambda: any(w.successful_job_count for w in Worker.all(connection=client)))
        yield started[:count]


def peak_megabytes(process: subprocess.Popen) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def verdict(is_met: bool, target: str) -> str:
    return f"[{target}: {'met' if is_met else 'MISSED'}]"


def rates_text(rates: Sequence[float]) -> str:
    return f"{median(rates):5.0f} jobs a second ({min(rates):.0f} to {max(rates):.0f})"
