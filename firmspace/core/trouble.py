"""Faults of the installation, for which no request and no job is to blame."""

import errno
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from django.conf import settings
from django.db import InterfaceError, OperationalError, ProgrammingError, connection, transaction

DISK_FULL, NO_DATABASE = "disk_full", "no_database"
LEAST_ROOM = 2**20  # bytes

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRES_DISK_FULL = "53100"


def is_database_trouble(error: BaseException) -> bool:
    """The database is away, busy or full. No job is to blame, so none should fail for it."""
    if isinstance(cause := error.__cause__, sqlite3.OperationalError):
        return getattr(cause, "sqlite_errorcode", None) != sqlite3.SQLITE_ERROR
    if str(getattr(cause, "sqlstate", "")).startswith("54"):
        return False  # PostgreSQL's "program limit exceeded" will be the same on every try
    return isinstance(error, OperationalError | InterfaceError) and cause is not None


def kind_of(error: BaseException) -> str:
    """`DISK_FULL`, `NO_DATABASE`, or empty for any other error."""
    if _is_lack_of_room(error):
        return DISK_FULL
    return NO_DATABASE if is_database_trouble(error) else ""


def cause_of(error: BaseException) -> str:
    """For the log. Empty for any other error, whose text may quote a customer's."""
    if not (kind := kind_of(error)):
        return ""
    if isinstance(error, OSError):
        return f"A file cannot be written: the disk is full ({error.strerror})"
    said = str(error).partition("\n")[0]
    reason = f"the disk is full ({said})" if kind == DISK_FULL else said
    return f"The database cannot be used: {reason}"


def require_room() -> None:
    """Raise what a save would on a full disk.

    Free space says nothing of quotas or of PostgreSQL's machine, and a row may still fit into a
    page that the database has already. So this writes new files, which are gone at once.
    """
    _write_in(settings.DATA_DIR)
    if connection.vendor == "sqlite":
        return _write_in(_sqlite_folder())
    # A role may be denied temporary tables.
    with suppress(ProgrammingError), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMPORARY TABLE room ON COMMIT DROP AS"
            f" SELECT repeat('x', 1024) FROM generate_series(1, {LEAST_ROOM // 1024})"
        )
    return None


def _write_in(folder: Path) -> None:
    """Raises only for lack of room."""
    try:
        with TemporaryFile(dir=folder) as file:
            file.write(os.urandom(LEAST_ROOM))  # which no file system can compress
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise


def _is_lack_of_room(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        # Its words for a quota, and for a full disk when it opens the database.
        try:
            _write_in(_sqlite_folder())
        except OSError:
            return True
    sqlstate = getattr(error.__cause__, "sqlstate", None)
    return code == sqlite3.SQLITE_FULL or sqlstate == _POSTGRES_DISK_FULL


def _sqlite_folder() -> Path:
    return Path(connection.settings_dict["NAME"]).parent
