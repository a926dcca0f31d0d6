"""What turning a rule into a workflow would come to. Nothing is written."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from firmspace.core.actor import Actor
from rules.authoring.converting.differences import differences
from rules.authoring.converting.drafting import DraftedWorkflow
from rules.authoring.converting.obstacles import about, obstacles
from rules.authoring.converting.sequence import RuleSequence
from rules.authoring.service import rules
from rules.models import Rule


@dataclass(frozen=True, slots=True)
class Conversion:
    draft: DraftedWorkflow
    workflow: Rule  # unsaved
    differences: list[str]


def plan(actor: Actor, rule: Rule) -> Conversion:
    """For the whole sequence that the rule is in. Raises all that stands in the way, by name."""
    sequence = RuleSequence(rule)
    if found := list(obstacles(sequence)):
        raise ValidationError([ValidationError(each, "not_a_tree") for each in found])
    draft = DraftedWorkflow(sequence)
    try:
        workflow = rules.validate(actor, None, **draft.values)
    except ValidationError as error:
        raise ValidationError(list(_by_rule(error, draft))) from None
    return Conversion(draft, workflow, list(differences(draft)))


def _by_rule(error: ValidationError, draft: DraftedWorkflow) -> Iterator[ValidationError]:
    for field, faults in error.update_error_dict({}).items():
        key = field.removeprefix("steps.").partition(".")[0]
        rule = draft.rules.get(key, draft.sequence.first)
        yield from (ValidationError(about(rule, f.messages[0]), f.code) for f in faults)
