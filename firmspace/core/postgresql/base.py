"""Outside a transaction, `.iterator()` would keep a cursor open in the server's session.

A pooler gives that session to somebody else after each statement. So the rows are streamed into a
temporary file instead, and read from there: memory stays flat, and the server keeps nothing.
"""

import pickle
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any

from django.db.backends.postgresql import base
from psycopg import Cursor
from psycopg.pq import TransactionStatus

from firmspace.core.postgresql.times import TimeLoader

IN_MEMORY = 2**20  # bytes of a result


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_loader("timestamptz", TimeLoader)
        return connection

    def create_cursor(self, name: str | None = None) -> Any:
        is_idle = self.connection.pgconn.transaction_status == TransactionStatus.IDLE
        if name and is_idle and self.connection.autocommit:
            return _SpooledCursor(super().create_cursor())
        return super().create_cursor(name)


class _SpooledCursor:
    def __init__(self, cursor: Cursor[Any]) -> None:
        self._cursor = cursor
        self._spool = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def execute(self, query: Any, params: Any = None) -> None:
        rows: Any = self._cursor.stream(query, params)
        with closing(rows):  # until then it holds the connection
            for row in rows:
                pickle.dump(row, self._spool)
        self._spool.seek(0)

    def __iter__(self) -> Iterator[Any]:
        with suppress(EOFError):
            while True:
                yield pickle.load(self._spool)

    def fetchmany(self, size: int) -> list[Any]:
        return list(islice(self, size))

    def close(self) -> None:
        self._cursor.close()
        self._spool.close()
