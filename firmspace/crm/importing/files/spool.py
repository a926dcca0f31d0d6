"""Rows in a temporary file, so that a file is parsed once and memory stays flat."""

import pickle
from collections.abc import Iterator
from typing import IO

Row = tuple[int, list[str]]  # numbered as a spreadsheet shows it

PAGE = 50  # rows: pickling each alone is slow


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._pages = file, 0
        self._latest: list[Row] = []

    def __len__(self) -> int:
        return self._pages * PAGE + len(self._latest)

    def __iter__(self) -> Iterator[Row]:
        """Once all are there, and one pass at a time."""
        self._file.seek(0)
        for _page in range(self._pages):
            yield from pickle.load(self._file)
        yield from self._latest

    def append(self, row: Row) -> None:
        self._latest.append(row)
        if len(self._latest) == PAGE:
            pickle.dump(self._latest, self._file)
            self._pages, self._latest = self._pages + 1, []
