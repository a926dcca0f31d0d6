"""Compares what the receivers have with what should have happened, and with what was claimed."""

from collections import Counter
from typing import NamedTuple

LOCAL = ("task", "note")


class Case(NamedTuple):
    """What became of one rule or step and one deal. Only the last three are the product's word."""

    kind: str
    wanted: bool  # the deal has stayed in its stage
    effects: int
    confirmed: bool
    status: str | None  # None if there is no job
    in_inbox: bool
    retries_left: bool = True

    @property
    def is_handed_over(self):
        """No fault in the run is an excuse for a local job."""
        return self.status in ("unknown", "failed") and self.in_inbox and self.kind not in LOCAL


BREACHES = {
    "duplicates": lambda case: case.effects > 1,
    "lost": lambda case: case.wanted and not case.effects and not case.is_handed_over,
    "false successes": lambda case: case.status == "succeeded" and not case.confirmed,
    "false failures": lambda case: (
        case.effects and case.status in ("failed", "skipped", "cancelled")
    ),
    "acted for a deal that had moved on": lambda case: case.effects and not case.wanted,
    "unknown or failed, and not in the inbox": lambda case: (
        case.status in ("unknown", "failed") and not case.in_inbox
    ),
    "never ended": lambda case: case.status in (None, "queued", "running", "waiting_for_review"),
}


class Cases:
    """A million jobs have only some dozen different fates, so it keeps how often each occurs."""

    def __init__(self, cases):
        """Each comes with the text of its effect, of which one is kept as an example."""
        self.times, self.examples = Counter(), {}
        for text, case in cases:
            self.times[case] += 1
            self.examples.setdefault(case, text)

    def found(self, applies):
        """How often, by example."""
        fitting = filter(applies, self.times)
        return Counter({f"{self.examples[case]}: {case}": self.times[case] for case in fitting})


def breaches(cases):
    return {name: cases.found(applies) for name, applies in BREACHES.items()}


def given_up(cases, refusals):
    """The inbox excuses a call that did not arrive, but an engine must not hide behind it.

    A job may fail with retries left only as often as a receiver has said "never".
    """
    early = cases.found(lambda case: case.status == "failed" and case.retries_left)
    wanted, arrived = Counter(), Counter()
    for case, times in cases.times.items():
        wanted[case.kind] += times * case.wanted
        arrived[case.kind] += times * bool(case.effects)
    return {
        "failed with retries left, and not refused": list(early.elements())[refusals:],
        "kinds of which under half arrived": [k for k in wanted if arrived[k] < wanted[k] / 2],
    }
