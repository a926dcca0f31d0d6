"""Lays out bars in percent, so that a chart fits any width while its text keeps its size."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from firmspace.monitoring.pages.figures import ENDINGS


@dataclass(frozen=True, slots=True)
class Segment:
    status: str
    label: str
    count: int
    start: str
    length: str


@dataclass(frozen=True, slots=True)
class Bar:
    name: Any
    total: int
    segments: list[Segment]
    place: str  # across the bars


def percent(part: float, whole: float) -> str:
    """For SVG, and so never in the reader's number format."""
    return f"{100 * part / (whole or 1):.2f}%"


def round_up(count: int) -> int:
    """The top of a scale: even, so that its middle is a whole number too."""
    step = max(2, 10 ** (len(str(count)) - 1))
    return int(max(1, -(-count // step)) * step)


def stacked(rows: Mapping[Any, Counter[str]], scale: int) -> list[Bar]:
    return [
        Bar(name, counts.total(), list(_segments(counts, scale)), percent(n, len(rows)))
        for n, (name, counts) in enumerate(rows.items())
    ]


def _segments(counts: Counter[str], scale: int) -> Iterator[Segment]:
    start = 0
    for status in ENDINGS:
        count = counts[status]
        yield Segment(
            status, str(status.label), count, percent(start, scale), percent(count, scale)
        )
        start += count
