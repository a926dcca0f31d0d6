"""Verdicts and findings, in the words of someone who asks what a rule would do."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from firmspace.companies import formats
from firmspace.companies.models import Company, Operation
from firmspace.events.models import Event
from rules.actions import ALL_ACTIONS, LOCAL
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal, Skip, Verdict
from rules.engine.checks import Compared
from rules.engine.sequences import ending_event
from rules.language.triggers import TRIGGERS
from rules.models import Mode, Rule, Status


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


def ending_of(situation: Situation, verdict: Verdict, number: int) -> Event | None:
    """What the next steps of a sequence would hear, once the verdict's effect is foreseen."""
    if not isinstance(verdict, Proposal | Refusal):
        return None
    status = Status.SUCCEEDED if isinstance(verdict, Proposal) else Status.FAILED
    stage_id = situation.deal.stage_id if situation.deal else None
    event = ending_event(situation.event, situation.rule.pk, None, status, stage_id)
    event.pk, event.at, event.depth = number, situation.now, situation.event.depth
    return event


def in_operation(company: Company) -> Company:
    """A copy, for asking what happens once nothing is stopped."""
    company = copy(company)
    company.operation = Operation.NORMAL
    return company


def switched_on(rule: Rule, company: Company) -> Rule:
    """A live copy, for asking what the rule does whatever its mode."""
    rule = copy(rule)
    rule.mode, rule.company = Mode.LIVE, company
    return rule


def changes_records(rule: Rule) -> bool:
    return rule.action in LOCAL and LOCAL[rule.action].shows_in_facts


def about(event: Event) -> str:
    """The record, as the event named it."""
    names = [("deal", "title"), ("document", "number"), ("task", "title"), ("customer", "name")]
    found = (event.data.get(group, {}).get(name) for group, name in names)
    return str(next(filter(None, found), ""))


def in_words(compared: Compared, company: Company) -> str:
    words = {
        "label": compared.label,
        "found": _value(compared.found, company),
        "wanted": _value(compared.wanted, company),
    }
    if compared.holds is not None:
        held = _("%(label)s: true, with the value %(found)s.")
        failed = _("%(label)s: not true, with the value %(found)s.")
        return f"{(held if compared.holds else failed) % words} {compared.problem}".strip()
    if compared.wanted is None or compared.wanted == compared.found:
        return _("%(label)s: %(found)s.") % words
    return _("%(label)s: %(found)s, and the rule asks for %(wanted)s.") % words


def _value(value: Any, company: Company) -> str:
    if value is None or value == "":
        return _("none")
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, datetime):
        local = value.astimezone(company.zone)
        return f"{formats.day(local.date(), company)}, {local:%H:%M}"
    if isinstance(value, str) and value in TRIGGERS:
        value = TRIGGERS[value].phrase
    return _("“%(name)s”") % {"name": value}
