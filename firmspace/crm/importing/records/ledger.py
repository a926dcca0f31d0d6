"""What an import has to remember about all records, in a temporary file so that memory is flat."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from firmspace.core.text import storable


def taken(pk: int) -> str:
    """The mark of a record that a row has been matched to."""
    return f"taken {pk}"


class Ledger:
    """Records' ids under keys, which tell the records that a row may mean; and marks."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript("""
            PRAGMA cache_size = -32000;  -- kilobytes
            CREATE TABLE keys (key TEXT, id INTEGER, PRIMARY KEY (key, id)) WITHOUT ROWID;
            CREATE TABLE marks (key TEXT PRIMARY KEY, row INTEGER) WITHOUT ROWID;
            CREATE TABLE details (key TEXT, id INTEGER, json TEXT, PRIMARY KEY (key, id));
        """)

    def close(self) -> None:
        self._db.close()

    def add(self, entries: Iterable[tuple[str, int]]) -> int:
        """Returns how many were new."""
        return self._db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?)", entries).rowcount

    def find(self, key: str) -> list[int]:
        """Two at most, which is enough to know that the key does not tell."""
        query = "SELECT id FROM keys WHERE key = ? ORDER BY id LIMIT 2"
        return [pk for (pk,) in self._db.execute(query, [key])]

    def take(self, key: str, row: int) -> int | None:
        """The oldest record under the key that no row has taken, so equal rows pair off in turn."""
        while found := self.find(key):
            self._db.execute("DELETE FROM keys WHERE key = ? AND id = ?", [key, found[0]])
            if self.mark(taken(found[0]), row) == row:
                return found[0]
        return None

    def add_details(self, entries: Iterable[tuple[str, int, dict[str, Any]]]) -> None:
        """For keys that do not tell by themselves."""
        rows = ((key, pk, json.dumps(details)) for key, pk, details in entries)
        self._db.executemany("INSERT INTO details VALUES (?, ?, ?)", rows)

    def details(self, key: str) -> Iterator[tuple[int, dict[str, Any]]]:
        """Of the records under the key that no row has taken, the oldest first."""
        query = "SELECT id, json FROM details WHERE key = ? ORDER BY id"
        for pk, details in self._db.execute(query, [key]):
            if not self.marked(taken(pk)):
                yield pk, json.loads(details)

    def mark(self, key: str, row: int) -> int:
        """The first row that has set this mark."""
        query = "INSERT OR IGNORE INTO marks VALUES (?, ?)"
        is_new = self._db.execute(query, [storable(key), row]).rowcount
        return row if is_new else self.marked(storable(key))

    def marked(self, key: str) -> int:
        """Like `mark`, but only looks; 0 if no row has."""
        found = self._db.execute("SELECT row FROM marks WHERE key = ?", [key]).fetchone()
        return found[0] if found else 0
