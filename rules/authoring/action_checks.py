"""What an action and its `values` ask of the rule's trigger."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from firmspace.events.models import Event
from rules.actions import ALL_ACTIONS
from rules.actions.local.complete_tasks import CompleteTasks
from rules.actions.outside.extraction.action import EXTRACT
from rules.actions.outside.extraction.sources import READABLE
from rules.actions.situation import Situation
from rules.actions.verdicts import Refusal
from rules.actions.writing.param import ValuesField
from rules.authoring.proofreading import fills, typos
from rules.engine.decision.facts.loading import load_facts
from rules.language.fields import field_at
from rules.language.placeholders import OUTPUTS
from rules.language.text import TextFailed
from rules.models import Rule
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger
from rules.triggers.manual import MANUAL
from rules.triggers.records.changed import CONTACT_CHANGED

# These may be about a contact alone. Rules of 0.1.0 can have the second two.
_NEWER = (CONTACT_CHANGED.name, MANUAL.name)
_OLDER = ("contact.created", "date.reached")


def check_action(rule: Rule) -> None:
    """Refuse a record that the trigger never has, and a placeholder that it never fills."""
    _check_written(rule)
    _check_strict_texts(rule)
    _check_read(rule)
    _check_deal(rule)
    _check_source(rule)


def _check_written(rule: Rule) -> None:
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


def _check_strict_texts(rule: Rule) -> None:
    declared: Any = ALL_ACTIONS[rule.action].params
    for name, text in declared.texts_in(rule.params).items():
        if declared.base_fields[name].is_strict and (errors := typos(text, data_trigger(rule))):
            raise ValidationError({f"params.{name}": errors})


def _check_read(rule: Rule) -> None:
    for name, path in ALL_ACTIONS[rule.action].paths_read(rule.params).items():
        group = path.partition(".")[0]
        if group not in trigger_named(data_trigger(rule)).groups:
            message = _("This needs a document: the trigger's, or one that an earlier step drafts.")
            if group == OUTPUTS:
                message = _("Only a workflow's step can use what an earlier step provides.")
            raise refusal(f"params.{name}" if name else "action", message, f"no_{group}")


def refused_without_records(rule: Rule) -> str:
    """The code. The action itself is asked, so that no list has to keep up with the actions."""
    event = Event(company_id=rule.company_id, type=rule.trigger, at=timezone.now(), data={})
    facts = load_facts([(rule, event)])[rule.company_id]
    try:
        verdict = ALL_ACTIONS[rule.action].prepare(Situation(rule, event, facts, event.at))
    except TextFailed:
        return ""
    return verdict.code if isinstance(verdict, Refusal) else ""


def _check_deal(rule: Rule) -> None:
    """What 0.1.0 could store passes, so that its rule files can still be imported."""
    if rule.trigger not in (_NEWER + _OLDER if rule.action == CompleteTasks.name else _NEWER):
        return
    has_deal = "deal" in trigger_named(data_trigger(rule)).groups
    if not has_deal and refused_without_records(rule) == "no_deal":
        message = _("“%(action)s” needs a deal, but this trigger has none.")
        raise refusal("action", message, "no_deal", action=ALL_ACTIONS[rule.action].phrase)


def _check_source(rule: Rule) -> None:
    if rule.action != EXTRACT.name or {*READABLE} & {*trigger_named(data_trigger(rule)).groups}:
        return
    message = _("The AI reads an e-mail, a form or a hook's data, but this trigger brings none.")
    raise refusal("action", message, "nothing_to_read")


def unknown_action(name: str) -> ValidationError:
    message = _("There is no action “%(name)s”.")
    return refusal("action", message, "unknown_action", name=name)
