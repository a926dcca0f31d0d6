"""Rules and workflows as a file for another company: names instead of ids, and no secrets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.actions.params import References
from rules.authoring.copying import CONTENT, content_of
from rules.authoring.references import Directory, declared, folded, parts, paths_named, slots
from rules.language.conditions import fields_in
from rules.models import Mode, Rule
from rules.models.rule import BRANCH
from rules.workflows.tree import walk

FORMAT = 1
_OF_EACH_STEP = ("delay", "action", "params", "message", "announce")
WORKFLOW_CONTENT = [name for name in CONTENT if name not in _OF_EACH_STEP]


def key_in_file(name: str) -> str:
    """`stage_id` holds an id, and `stage` a name."""
    return re.sub(r"_id(s?)$", r"\1", name)


def export_rules(company: Company, chosen: Sequence[Rule]) -> dict[str, Any]:
    _check_leaders(chosen)
    directory = Directory(company)
    used = {path for rule in chosen for path in _paths_of(rule)}
    workflows = [_workflow_entry(rule, directory) for rule in chosen if rule.is_workflow]
    return {
        "format": FORMAT,
        "custom_fields": {
            f.path: f.kind for f in CustomField.objects.of(company) if f.path in used
        },
        "rules": [_entry(rule, directory) for rule in chosen if not rule.is_workflow],
    } | ({"workflows": workflows} if workflows else {})  # without them, 0.1.0 can read the file


def _workflow_entry(workflow: Rule, directory: Directory) -> dict[str, Any]:
    values = _entry(workflow, directory)
    own = {name: value for name, value in values.items() if name not in _OF_EACH_STEP}
    return own | {"exit_when": workflow.exit_when, "steps": values["params"]["steps"]}


def _entry(rule: Rule, directory: Directory) -> dict[str, Any]:
    mode = Mode.OFF if rule.replaced_by_id else rule.mode  # or it would act beside its workflow
    values: dict[str, Any] = deepcopy(content_of(rule)) | {"mode": mode}
    for part in parts(values).values():
        if written := part.get("params", {}).get("values"):
            param: Any = declared(part)["params"](directory.company).fields["values"]
            part["params"]["values"] = param.portable(written)
    for slot in slots(values):
        names = [directory[slot.field].portable(pk) for pk in slot.ids(values)]
        holder = slot.holder(values)
        holder.pop(slot.name, None)
        if names:
            holder[key_in_file(slot.name)] = (
                names if isinstance(slot.field, References) else names[0]
            )
    return values


def _paths_of(rule: Rule) -> Iterator[str]:
    yield from fields_in(rule.exit_when)
    for placed in walk(rule.steps):
        yield from fields_in(placed.step.get(BRANCH, []))
    for part in parts(content_of(rule)).values():
        yield from paths_named(part)


def _check_leaders(chosen: Sequence[Rule]) -> None:
    """A file in which a name could mean two rules would come back as another sequence."""
    leaders = {rule.follows for rule in chosen if rule.follows}
    counts = Counter(folded(rule.name) for rule in {*chosen, *leaders})
    if unclear := sorted({rule.name for rule in leaders if counts[folded(rule.name)] > 1}):
        message = _("Several rules are called “%(name)s”, and one is followed. Rename it first.")
        raise ValidationError([ValidationError(message, "ambiguous", {"name": n}) for n in unclear])
