"""A value such as 03/04/2027 or 1.234 has two readings. The rest of its column says which."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Generic, TypeVar

T = TypeVar("T")


class Spelling(Generic[T]):
    """How one column writes its values. It must `see` them all before it can `read` one."""

    choice: str  # the one that settles a doubt
    customary: Mapping[str, str] = {}  # by family, the convention that needs no proof

    def __init__(self, chosen: str = "") -> None:
        self._chosen = chosen
        self._proven: defaultdict[str, set[str]] = defaultdict(set)
        self._doubtful: dict[str, tuple[int, str]] = {}

    def readings(self, cell: str) -> tuple[str, dict[str, T]]:
        """The cell's family and its value by convention; under "" if none is involved.

        Only cells of one family are evidence for each other.
        """
        raise NotImplementedError

    def see(self, row: int, cell: str) -> None:
        family, readings = self.readings(cell)
        if len(set(readings.values())) > 1:
            self._doubtful.setdefault(family, (row, cell))
        elif len(readings) == 1 and "" not in readings:
            self._proven[family].update(readings)

    def learn_from(self, other: "Spelling[T]") -> None:
        """Where this column does not show its convention, take another one's."""
        for family, proven in other._proven.items():
            self._proven[family] = self._proven[family] or proven

    def doubt(self) -> tuple[int, str] | None:
        """The first row and cell that nothing settles."""
        open_cases = (case for family, case in self._doubtful.items() if not self._settled(family))
        return min(open_cases, default=None)

    def read(self, cell: str) -> T | None:
        """None if it has no reading, or none under the convention that was chosen."""
        family, readings = self.readings(cell)
        if "" in readings:
            return readings[""]
        if self._chosen or len(set(readings.values())) > 1:
            return readings.get(self._settled(family))
        return next(iter(readings.values()), None)

    def _settled(self, family: str) -> str:
        proven = self._proven[family] or {self.customary.get(family, "")}
        return self._chosen or (next(iter(proven)) if len(proven) == 1 else "")
