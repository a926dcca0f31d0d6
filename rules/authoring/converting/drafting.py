"""The workflow that does what a sequence of rules does."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from firmspace.companies.models import Role
from rules.actions import LOCAL
from rules.authoring.converting.sequence import RuleSequence
from rules.authoring.copying import content_of
from rules.models import Mode, Rule
from rules.models.rule import BRANCH, START
from rules.workflows.tree import ACTION, ON_FAILURE, THEN, Step


class DraftedWorkflow:
    def __init__(self, sequence: RuleSequence) -> None:
        self.sequence, first, rules = sequence, sequence.first, sequence.rules
        self.rules: dict[str, Rule] = {}  # by key, the rule that a step comes from
        self._count: Counter[str] = Counter()
        # Else a step that is to be approved would have to have all of its jobs approved.
        is_reviewed_alike = len({(rule.mode, rule.review_percent) for rule in rules}) == 1
        self.mode = Mode.LIVE if first.mode == Mode.REVIEW and not is_reviewed_alike else first.mode
        self.working_hours = any(rule.working_hours for rule in rules)
        roles = {rule.review_role for rule in rules}
        self.values: dict[str, Any] = content_of(first) | {
            "action": START,
            "params": {"steps": list(self._steps([first]))},
            "delay": "now",
            "message": "",
            "announce": False,
            "mode": self.mode,
            "owner_id": first.owner_id,
            "working_hours": self.working_hours,
            "urgent": any(rule.urgent for rule in rules),
            "late_after_hours": min(rule.late_after_hours for rule in rules),
            "review_role": next(r for r in (Role.OWNER, Role.ADMIN, Role.MEMBER) if r in roles),
        }

    def _steps(self, rules: list[Rule]) -> Iterator[Step]:
        for rule in rules:
            step, conditions = self._acting(rule), self._conditions(rule)
            rest = list(self._steps(self.sequence.after(rule)))
            if self._may_be_held(rule) or (not rest and self._asks_again(rule)):
                step["conditions"] = conditions
            if rest and conditions and self._asks_again(rule):
                # Failed conditions end a sequence, while a step with them would only be skipped.
                check = {"key": self._key("check", rule), "delay": step.pop("delay")}
                yield check | {BRANCH: conditions, THEN: [step, *rest]}
            else:
                yield from (step, *rest)

    def _acting(self, rule: Rule) -> Step:
        return {
            "key": self._key(rule.action, rule),
            "name": rule.name if rule.follows_id else "",  # the first gives the workflow its name
            "delay": rule.delay,
            ACTION: rule.action,
            "params": rule.params,
            "message": rule.message,
            "announce": rule.announce,
            "review": rule.mode == Mode.REVIEW != self.mode,
            ON_FAILURE: list(self._steps(self.sequence.on_failure(rule))),
        }

    def _conditions(self, rule: Rule) -> list[Any]:
        if rule.stage and self.sequence.first.stage_id is None:
            return [{"field": "stage.name", "op": "eq", "value": rule.stage.name}, *rule.conditions]
        return list(rule.conditions)

    def _asks_again(self, rule: Rule) -> bool:
        """The workflow's own conditions are those of the first rule, at the trigger."""
        return bool(rule.follows_id) or rule.delay != "now"

    def _may_be_held(self, rule: Rule) -> bool:
        """Then time passes even after its delay, and its conditions must hold when it acts."""
        return self.working_hours or rule.mode == Mode.REVIEW or rule.action not in LOCAL

    def _key(self, word: str, rule: Rule) -> str:
        self._count[word] += 1
        key = word if self._count[word] == 1 else f"{word}_{self._count[word]}"
        self.rules[key] = rule
        return key
