"""What a check is, and what it reports to those who ask why."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from weakref import ref

from django.utils.functional import Promise

from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Skip, Verdict


@dataclass(frozen=True, slots=True)
class Compared:
    """One value that a check looked at. `wanted` is None if it only had to be known."""

    label: Promise | str
    found: Any
    wanted: Any = None
    holds: bool | None = None  # of a single condition; other checks are judged as a whole
    problem: str = ""  # why the two could not be compared
    worded: Callable[[Any], object] = str  # for a page, of a value that is a text or a number


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    label: Promise | str  # says what is so when it passes
    objection: Callable[[Situation], Verdict | None]
    compared: Callable[[Situation], Iterable[Compared]] = lambda situation: ()


class Objection:
    """A skip that many jobs get in the same words. Translating takes longer than most checks.

    It is worded once for each set of facts: those serve one piece of work, in one language.
    """

    def __init__(self, code: str, word: Callable[..., str]) -> None:
        self._code, self._word = code, word
        self._last: tuple[ref[Facts], Skip] | None = None

    def to(self, situation: Situation, *details: Any) -> Skip:
        """The `details` are for wording it, and must follow from the facts."""
        last = self._last
        if last is None or last[0]() is not situation.facts:
            last = self._last = ref(situation.facts), Skip(self._code, self._word(*details))
        return last[1]


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    label: Promise | str
    passed: bool
    verdict: Verdict | None  # the objection; or, of the last finding, the action's proposal
    compared: tuple[Compared, ...] = ()
