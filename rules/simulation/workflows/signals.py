"""The events that a simulation's waits have heard, for as long as a run can use them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from firmspace.events.models import Event
from rules.language.watched import CHANGE
from rules.models import Run, Signal

Key = tuple[str, int]  # a deal or a contact


def _keys(event: Event) -> list[Key]:
    named = ("deal", event.deal_id), ("contact", event.contact_id)
    return [(kind, pk) for kind, pk in named if pk]


def _is_twin(one: Event, other: Event) -> bool:
    """A past edit is one event to the engine, and is made anew for each rule that watches it."""
    is_together = (one.at, one.subject_id) == (other.at, other.subject_id)
    return is_together and CHANGE in one.data and one.data[CHANGE] == other.data.get(CHANGE)


class Signals:
    """Finds the signals of a run, and the runs of a signal, by their deals and contacts."""

    def __init__(self, stored: Iterable[Signal]) -> None:
        self._signals: dict[Key, list[Signal]] = defaultdict(list)
        self._runs: dict[Key, set[int]] = {}
        self._doubtful: set[Key] = set()  # kept for now, since a run may begin at this moment
        self._moment: datetime | None = None
        for signal in stored:
            for key in _keys(signal.event):
                self._signals[key].append(signal)

    def add(self, signal: Signal, moment: datetime) -> set[int]:
        """Returns the runs that it may be about."""
        if moment != self._moment:
            for key in self._doubtful.difference(self._runs):
                self._signals.pop(key, None)
            self._doubtful, self._moment = set(), moment
        keys = _keys(signal.event)
        for key in keys:
            self._signals[key].append(signal)
        self._doubtful.update(keys)
        return {pk for key in keys for pk in self._runs.get(key, ())}

    def of(self, run: Run, waiting: Event) -> list[Signal]:
        """Of the step that the run is at."""
        found = (signal for key in _keys(waiting) for signal in self._signals.get(key, ()))
        return [s for s in found if s.step_id == run.step_id and not _is_twin(s.event, run.event)]

    def keep_for(self, run_id: int, event: Event) -> None:
        for key in _keys(event):
            self._runs.setdefault(key, set()).add(run_id)

    def release(self, run_id: int, event: Event) -> None:
        for key in _keys(event):
            self._runs[key].remove(run_id)
            if not self._runs[key]:
                del self._runs[key]
                if key in self._signals:
                    self._doubtful.add(key)
