"""Groups a batch's work by action, without changing the order in which one record is written."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from rules.actions.base import LocalAction
from rules.actions.verdicts import Proposal

T = TypeVar("T")


class GroupedWork(Generic[T]):
    """An action has one round, unless another comes between two of its writes to a record."""

    def __init__(self) -> None:
        self._rounds: list[tuple[LocalAction, list[T]]] = []
        self._latest: dict[object, int] = {}  # by what is touched, the last round that does so

    def add(self, action: LocalAction, proposal: Proposal, item: T) -> None:
        touched = action.touches(proposal)
        place = max((self._latest.get(key, 0) for key in touched), default=0)
        while place < len(self._rounds) and self._rounds[place][0] is not action:
            place += 1
        if place == len(self._rounds):
            self._rounds.append((action, []))
        self._rounds[place][1].append(item)
        self._latest |= dict.fromkeys(touched, place)

    def __iter__(self) -> Iterator[tuple[LocalAction, list[T]]]:
        return iter(self._rounds)
