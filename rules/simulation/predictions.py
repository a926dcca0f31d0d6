"""Verdicts, in the words of someone who asks what a rule would do."""

from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext_lazy

from firmspace.events.models import Event
from rules.actions import ALL_ACTIONS, LOCAL
from rules.actions.verdicts import Proposal, Refusal, Skip, Verdict
from rules.models import Rule


class Fate(models.TextChoices):
    ACT = "act", gettext_lazy("Would act")
    SKIP = "skip", gettext_lazy("Would be skipped")
    FAIL = "fail", gettext_lazy("Would fail")
    # Only a backtest knows these two.
    WAIT = "wait", gettext_lazy("Would still be waiting")
    NO_JOB = "no_job", gettext_lazy("Would not apply")


_TONES = {Fate.ACT: "ok", Fate.FAIL: "error", Fate.WAIT: "info"}


@dataclass(frozen=True, slots=True)
class Prediction:
    verdict: Fate
    code: str = ""
    message: str = ""  # one line: the plan, or the reason
    text: str = ""
    target: str = ""

    @classmethod
    def of(cls, rule: Rule, verdict: Verdict, fate: Fate | None = None) -> "Prediction":
        fate = fate or fate_of(verdict)
        match verdict:
            case Proposal():
                plan = ALL_ACTIONS[rule.action].plan(verdict)
                return cls(fate, "", plan, verdict.text, verdict.target)
            case Skip(code, message) | Refusal(code, message):
                return cls(fate, code, message)
        return cls(fate)

    @property
    def tone(self) -> str:
        return _TONES.get(self.verdict, "skipped")


def fate_of(verdict: Verdict) -> Fate:
    if isinstance(verdict, Proposal):
        return Fate.ACT
    return Fate.FAIL if isinstance(verdict, Refusal) else Fate.SKIP


def changes_records(rule: Rule) -> bool:
    return rule.action in LOCAL and LOCAL[rule.action].shows_in_facts


def about(event: Event) -> str:
    """The record, as the event named it."""
    names = [("deal", "title"), ("document", "number"), ("task", "title"), ("customer", "name")]
    found = (event.data.get(group, {}).get(name) for group, name in names)
    return str(next(filter(None, found), ""))
