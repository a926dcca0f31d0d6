"""Names of earlier releases that nothing here uses any more, in terms of today's code."""

from typing import Any

from firmspace.runtime.periodic import Timetable


def Rota(chores: Any = None) -> Timetable:
    return Timetable(chores)
