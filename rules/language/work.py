"""Counts the work of filling in texts and judging conditions, so that it can be capped.

The unit is one character that a filter or a comparison reads. No clock is involved, so the same
rule on the same values always comes to the same.
"""

import threading
from collections.abc import Callable
from math import inf
from typing import Any

from django.utils.translation import gettext as _
from pydantic_core import to_json

MAX_WORK = 50_000_000  # of one job's texts, and of its conditions
SHARE = 10_000_000  # of many jobs or rules in one go, after which others have their turn
STEP = 250  # a filter or a comparison as such


class TextFailed(Exception):
    """A valid message met values that it cannot work with."""

    code = "text_failed"


class TooMuchWork(TextFailed):
    code = "too_much_work"

    def __init__(self) -> None:
        message = _(
            "The rule's filters and comparisons would have to read more than %(limit)d million "
            "characters."
        )
        super().__init__(message % {"limit": MAX_WORK // 10**6})


class ShareExceeded(BaseException):
    """Jobs must be taken in smaller batches. No fault, so no handler of faults may catch it."""


class _Meter(threading.local):
    done = 0
    # The count that the tightest `Cap` allows, and what it raises.
    cap: tuple[float, Callable[[], BaseException]] = (inf, TooMuchWork)


_meter = _Meter()


class Cap:
    """Within it, work past `most` raises instead of being done. The caps around it still hold."""

    __slots__ = ("_error", "_most", "_outer")

    def __init__(
        self, most: float = MAX_WORK, error: Callable[[], BaseException] = TooMuchWork
    ) -> None:
        self._most, self._error = most, error

    def __enter__(self) -> None:
        self._outer = _meter.cap
        if (ceiling := _meter.done + self._most) < self._outer[0]:
            _meter.cap = ceiling, self._error

    def __exit__(self, *exception: object) -> None:
        _meter.cap = self._outer


def cap_on_batch(jobs: int) -> Cap:
    """A job that is alone has only its own caps, so its verdict never depends on its batch."""
    return Cap(SHARE if jobs > 1 else inf, ShareExceeded)


def spend(work: int) -> None:
    """Before doing it."""
    ceiling, error = _meter.cap
    if (done := _meter.done + work) > ceiling:
        raise error()
    _meter.done = done


def work_done() -> int:
    """By this thread, ever. The difference of two readings is the work in between."""
    return _meter.done


def size_of(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    return len(to_json(value, fallback=str)) if isinstance(value, (dict, list)) else 0
