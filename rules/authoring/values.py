"""What an action's `values` ask of the rule's trigger."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from rules.actions import ALL_ACTIONS
from rules.actions.writing.param import ValuesField
from rules.authoring.proofreading import fills, typos
from rules.language.fields import field_at
from rules.models import Rule
from rules.triggers.chains import data_trigger


def check_values(rule: Rule) -> None:
    """Refuse a record that the trigger never has, and a placeholder that it never fills."""
    param = ALL_ACTIONS[rule.action].params.base_fields.get("values")
    if not (isinstance(param, ValuesField) and (values := rule.params.get("values"))):
        return
    trigger, errors = data_trigger(rule), []
    for path, source in values.items():
        problems = typos(source, trigger) if isinstance(source, str) else []
        if param.of_trigger and not fills(trigger, path):
            problems.append(ValidationError(_("This trigger has no such record."), "unknown_field"))
        label = field_at(path).label
        errors += [ValidationError(f"{label}: {p.messages[0]}", p.code) for p in problems]
    if errors:
        raise ValidationError({"params.values": errors})
