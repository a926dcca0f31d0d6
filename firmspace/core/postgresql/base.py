"""Outside a transaction, `.iterator()` would keep a cursor open in the server's session.

A pooler gives that session to somebody else after each statement. So one short transaction copies
the rows to a temporary file, a chunk at a time: memory stays flat, and the server keeps nothing.
"""

import pickle
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import Any

from django.db.backends.postgresql import base
from psycopg import ServerCursor
from psycopg.pq import TransactionStatus

from firmspace.core.postgresql.times import TimeLoader

IN_MEMORY = 2**20  # bytes of a result


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_loader("timestamptz", TimeLoader)
        return connection

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        is_idle = self.connection.pgconn.transaction_status == TransactionStatus.IDLE
        return _SpooledCursor(cursor) if name and is_idle and self.connection.autocommit else cursor


class _SpooledCursor:
    """The transaction lasts until the first fetch, which Django makes right after `execute`."""

    def __init__(self, cursor: ServerCursor[Any]) -> None:
        self._cursor, self._transaction = cursor, ExitStack()
        self._spool = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def execute(self, query: Any, params: Any = None) -> None:
        self._transaction.enter_context(self._cursor.connection.transaction())
        self._transaction.enter_context(self._cursor).execute(query, params)

    def fetchmany(self, size: int) -> Any:
        if not self._cursor.closed:
            with self._transaction:
                while rows := self._cursor.fetchmany(size):
                    pickle.dump(rows, self._spool)
            pickle.dump([], self._spool)
            self._spool.seek(0)
        return pickle.load(self._spool)

    def close(self) -> None:
        self._transaction.close()
        self._spool.close()
