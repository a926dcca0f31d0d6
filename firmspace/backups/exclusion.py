"""A restore needs the database to itself: a running worker would go on with the data it knew."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from django.core.management import CommandError
from django.db import OperationalError, connection

PATIENCE = 2000  # milliseconds for a sweep of cron's to end


@contextmanager
def database_to_ourselves() -> Iterator[None]:
    """Asks the database, which also knows of other machines and of older versions."""
    if connection.vendor == "postgresql":
        _refuse_other_sessions()
        yield  # whoever starts later waits for the restore's locks, and finds all stopped
        return
    with connection.cursor() as cursor:
        # In WAL mode this lock is to be had only while no other connection is open.
        [timeout] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE}")
        cursor.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            try:
                cursor.execute("BEGIN EXCLUSIVE").execute("COMMIT")
            except OperationalError:
                _refuse("another program has it open")
            yield
        finally:
            cursor.execute("PRAGMA locking_mode = NORMAL")
            cursor.execute(f"PRAGMA busy_timeout = {timeout}")
            cursor.execute("SELECT count(*) FROM sqlite_master")  # lets go of the lock


def _refuse_other_sessions() -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT DISTINCT coalesce(host(client_addr), 'its own machine') FROM pg_stat_activity"
            " WHERE datname = current_database() AND usename = session_user"
            " AND backend_type = 'client backend' AND pid <> pg_backend_pid() ORDER BY 1"
        )
        if places := [place for (place,) in cursor.fetchall()]:
            _refuse(f"its user is connected from {', '.join(places)}")


def _refuse(sign: str) -> NoReturn:
    raise CommandError(
        f"Nothing was restored. The database is in use: {sign}. "
        "Stop the server, the workers and the cron lines first."
    )
