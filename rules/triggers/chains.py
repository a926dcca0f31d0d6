"""Rules that follow one another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from rules.models import Rule
from rules.triggers import trigger_for, trigger_named
from rules.triggers.intake.base import IntakeTrigger
from rules.triggers.sequences import FOLLOWING
from rules.triggers.timetable.trigger import DIGEST, is_digest

MAX_STEPS = 20  # immediate steps run inside one another


class Chains:
    """A company's rules, read in one query. Deleted ones stay, for those that still name them."""

    def __init__(self, company_id: int) -> None:
        rules = Rule.objects.of(company_id).select_related("stage", "follows").order_by("pk")
        self.rules: Mapping[int, Rule] = {rule.pk: rule for rule in rules}
        self._followers = defaultdict(list)
        for rule in self.rules.values():
            if rule.follows_id and not rule.archived_at:
                self._followers[rule.follows_id].append(rule)

    def before(self, rule: Rule) -> list[Rule]:
        """The rules that lead to this one, nearest first. In a circle, it is among them."""
        found: list[Rule] = []
        while (leader := self.rules.get(rule.follows_id or 0)) and leader not in found:
            found.append(rule := leader)
        return found

    def first(self, rule: Rule) -> Rule:
        return [rule, *self.before(rule)][-1]

    def from_(self, rule: Rule, step: int = 0) -> Iterator[tuple[Rule, int]]:
        """The rule and all that follow it, depth first, each with its distance."""
        yield rule, step
        for follower in self._followers[rule.pk]:
            yield from self.from_(follower, step + 1)

    def check(self, rule: Rule) -> None:
        before = self.before(rule)
        if rule in before:
            circle = [rule, *reversed(before[: before.index(rule) + 1])]
            message = _("These rules would follow each other in a circle: %(names)s.")
            names = " → ".join(step.name for step in circle)
            raise refusal("trigger_params.rule_id", message, "cycle", names=names)
        if len(before) + max(step for _rule, step in self.from_(rule)) >= MAX_STEPS:
            message = _("A sequence can have %(limit)d steps at most.")
            raise refusal("trigger_params.rule_id", message, "sequence_too_long", limit=MAX_STEPS)


def first_of(rule: Rule) -> Rule:
    """Of its sequence. A rule that follows none costs no query."""
    return Chains(rule.company_id).first(rule) if rule.follows_id else rule


def data_trigger(rule: Rule, chains: Chains | None = None) -> str:
    """The trigger whose placeholders this rule has: its date's, or that of its chain's first."""
    if rule.trigger in FOLLOWING:
        rule = (chains or Chains(rule.company_id)).first(rule)
        if is_digest(rule):  # a later step has neither its list nor its records
            return rule.trigger
    return trigger_for(rule.trigger).like(rule.trigger_params) or rule.trigger


def text_trigger(rule: Rule) -> str:
    """As `data_trigger`. Only a digest's texts have other placeholders than its conditions."""
    return DIGEST.name if is_digest(rule) else data_trigger(rule)


def hears_intake(rule: Rule) -> bool:
    """By itself, or through the first rule of its sequence."""
    return isinstance(trigger_named(data_trigger(rule)), IntakeTrigger)
