"""A rule's content, put into a new rule or back into its own."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from rules.authoring.references import Directory
from rules.authoring.service import rules
from rules.models import Mode, Rule, RuleVersion

# Not whether a rule is on, nor whose it is: no copy, file or old version decides that.
CONTENT = [
    field.attname
    for field in Rule._meta.fields
    if field.editable and field.name not in ("id", "company", "mode", "owner")
]


def content_of(rule: Rule) -> dict[str, Any]:
    return {name: getattr(rule, name) for name in CONTENT}


def duplicate(actor: Actor, rule: Rule) -> Rule:
    with actor.company.locale():
        name = _("%(name)s (copy)") % {"name": one_line(rule.name, 180)}
    return rules.create(actor, **_intact(actor, rule) | {"name": name, "mode": Mode.OFF})


def restoring(actor: Actor, version: RuleVersion) -> dict[str, Any]:
    """The values to save, so that the rule is again as this version had it."""
    return _intact(actor, version.as_rule())


def _intact(actor: Actor, rule: Rule) -> dict[str, Any]:
    gone = Directory(actor.company).gone(rule)
    if faults := [_in_step(slot.step, sentence) for slot, sentence in gone]:
        raise ValidationError([ValidationError(fault, "missing") for fault in faults])
    return content_of(rule)


def _in_step(key: str, sentence: str) -> str:
    """Says which step the sentence is about, if any."""
    return _("Step “%(step)s”: %(text)s") % {"step": key, "text": sentence} if key else sentence
