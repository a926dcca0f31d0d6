"""A workflow while it is edited. The page carries it, signed, and nothing is stored."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from django.core import signing
from django.core.exceptions import BadRequest

from firmspace.companies.models import Company
from firmspace.events.catalogue import STAGE_ENTERED
from firmspace.events.snapshots import snapshot
from rules.models import Rule
from rules.models.rule import START
from rules.workflows.tree import Step, by_key

TRIGGER = ("trigger", "trigger_params", "stage_id", "conditions")
SETTINGS = (
    *("working_hours", "frequency", "frequency_days", "rollout", "review_percent"),
    *("review_role", "owner_id", "urgent", "late_after_hours"),
)
_EDITED = ("name", "mode", "action", "params", *TRIGGER, *SETTINGS)


@dataclass(slots=True)
class EditorDraft:
    values: dict[str, Any]
    version: int = 0  # with which the editing began; 0 for a new workflow
    open_card: str = ""
    # By card, what was typed there and could not be read: its `fields`, and their `errors`.
    unread: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Also of deleted steps, whose runs and outputs a new step must not inherit.
    keys: list[str] = field(default_factory=list)
    deleted: dict[str, Any] | None = None  # the last `step` to go, and its `place`

    @classmethod
    def of(cls, workflow: Rule) -> Self:
        keys = list(by_key(workflow.steps))
        return cls(snapshot(workflow, _EDITED), workflow.version if workflow.pk else 0, keys=keys)

    @classmethod
    def new(cls, values: dict[str, Any]) -> Self:
        empty = {"trigger": STAGE_ENTERED.name, "action": START, "params": {"steps": []}}
        return cls.of(Rule(**empty | values))

    @classmethod
    def unsealed(cls, text: str, company: Company, saved: Rule | None) -> Self:
        try:
            return cls(**signing.loads(text, salt=_salt(company, saved)))
        except signing.BadSignature:
            raise BadRequest("This is no draft of this workflow.") from None

    def sealed(self, company: Company, saved: Rule | None) -> str:
        return signing.dumps(asdict(self), salt=_salt(company, saved), compress=True)

    @property
    def steps(self) -> list[Step]:
        steps: list[Step] = self.values["params"]["steps"]
        return steps

    def as_rule(self, company: Company) -> Rule:
        """Unchecked, and so only good for wording and for filling forms."""
        leader = self.values["trigger_params"].get("rule_id")
        return Rule(company=company, follows_id=leader, **self.values)

    def changes_to(self, original: Rule) -> dict[str, Any]:
        return {k: value for k, value in self.values.items() if value != getattr(original, k)}


def _salt(company: Company, saved: Rule | None) -> str:
    return f"workflow draft {company.pk} {saved.pk if saved else 'new'}"
