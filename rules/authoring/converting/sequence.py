"""The rules that are to become one workflow."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from rules.models import Mode, Rule
from rules.triggers.chains import Chains
from rules.triggers.sequences import RULE_FAILED, RULE_SUCCEEDED


class RuleSequence:
    """The whole chain that a rule is in. If its first rule is on, those that are off stay out."""

    def __init__(self, rule: Rule) -> None:
        self._chains = Chains(rule.company_id)
        self.first = self._chains.first(self._chains.rules[rule.pk])
        self.left_out: list[Rule] = []
        self.rules = list(self._from(self.first))
        for each in self.rules:
            each.company = rule.company

    @property
    def later(self) -> list[Rule]:
        return self.rules[1:]

    @property
    def versions(self) -> str:
        """It differs once any of the rules has been saved, added or taken away."""
        return " ".join(f"{rule.pk}.{rule.version}" for rule in self.rules)

    def after(self, rule: Rule, trigger: str = RULE_SUCCEEDED.name) -> list[Rule]:
        """In the order in which they become steps: those that hold nothing up come first."""
        found = (r for r in self.later if (r.follows_id, r.trigger) == (rule.pk, trigger))
        return sorted(found, key=self.takes_time)

    def on_failure(self, rule: Rule) -> list[Rule]:
        return self.after(rule, RULE_FAILED.name)

    def takes_time(self, rule: Rule) -> bool:
        is_followed = any(each.follows_id == rule.pk for each in self.later)
        return is_followed or rule.delay != "now" or rule.mode == Mode.REVIEW

    def stage_before(self, rule: Rule) -> int | None:
        """Where a run has the deal when it comes to this rule, if the first names a stage."""
        for leader in self._chains.before(rule):
            if leader.action == "move_stage" and rule.trigger == RULE_SUCCEEDED.name:
                return int(leader.params["stage_id"])
            rule = leader
        return self.first.stage_id

    def _from(self, rule: Rule) -> Iterator[Rule]:
        yield rule
        for follower, distance in self._chains.from_(rule):
            if distance == 1 and follower.mode == Mode.OFF != self.first.mode:
                self.left_out.append(follower)
            elif distance == 1:
                yield from self._from(follower)


def named(rules: list[Rule]) -> str:
    return ", ".join(_("“%(name)s”") % {"name": rule} for rule in rules)
