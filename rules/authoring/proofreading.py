"""Placeholders that would stay empty in a message or a condition that is otherwise valid."""

from difflib import get_close_matches
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.companies.models import Company, Constant, Variable
from firmspace.crm.models import CustomField
from firmspace.events import catalogue
from rules.actions.outside.mail.recipients import COPIES
from rules.actions.outside.send_email import SendEmail
from rules.language.comparing import ANY_DAY, compare
from rules.language.conditions import Clause, check_types, clauses
from rules.language.fields import QUESTIONS
from rules.language.placeholders import DAYS_IN_STAGE
from rules.language.syntax import paths_in
from rules.models import Rule
from rules.triggers.chains import data_trigger
from rules.triggers.placeholders import unknown_placeholders
from rules.triggers.records.deals import ARRIVALS

_ARRIVING = (catalogue.DEAL_CREATED.name, *ARRIVALS)


def typos(source: str, trigger: str) -> list[ValidationError]:
    """Placeholders that this trigger never fills."""
    message = _("“%(path)s” is not a placeholder of this trigger.")
    return [
        ValidationError(_hinted(message % {"path": path}, meant), "unknown_placeholder")
        for path, meant in unknown_placeholders(paths_in(source), trigger).items()
    ]


def check_recipients(rule: Rule) -> None:
    """A placeholder that stays empty would here fail every job, or drop a copy unnoticed."""
    for name in ("to", *COPIES) if rule.action == SendEmail.name else ():
        text = rule.params.get(name, "")
        if "{" in text and (errors := typos(text, data_trigger(rule))):
            raise ValidationError({f"params.{name}": errors})


def check_conditions(rule: Rule) -> None:
    """Refuse a field that the trigger never fills, and a comparison of unlike types."""
    if not rule.conditions:
        return
    definitions = list(CustomField.objects.of(rule.company_id))
    trigger = data_trigger(rule)
    try:
        for clause in clauses(rule.conditions):
            for condition in clause:
                _check_field(condition.field, trigger)
                check_types(condition, definitions)
            _check_arrival(clause, rule.trigger)
    except ValidationError as error:
        raise ValidationError({"conditions": error}) from None


@lru_cache(maxsize=10_000)  # the rule form asks for every field and trigger
def fills(trigger: str, path: str) -> bool:
    """Whether a condition of this trigger can ask about the field."""
    group, _dot, name = path.partition(".")
    if not name or path.endswith("."):
        return False
    return not unknown_placeholders([group if path in QUESTIONS else path], trigger, hints=False)


def _check_arrival(clause: Clause, trigger: str) -> None:
    """Conditions must hold at the trigger too, so asking for days there would make no job ever."""
    if trigger in _ARRIVING and all(
        path == DAYS_IN_STAGE and not compare(0, op, value, "number", ANY_DAY)
        for path, op, value in clause
    ):
        message = _(
            "At this trigger a deal has been in its stage for 0 days, so the rule would never "
            "apply. Give it a stage and a delay instead."
        )
        raise ValidationError(message, "never_holds")


def _check_field(path: str, trigger: str) -> None:
    if not fills(trigger, path):
        message = _("“%(path)s” is not a field of this trigger.") % {"path": path}
        meant = None if path in QUESTIONS else unknown_placeholders([path], trigger).get(path)
        raise ValidationError(_hinted(message, meant), "unknown_field")


def named_values(company: Company) -> list[str]:
    """The placeholders for the company's constants and variables."""
    return [
        f"{group}.{name}"
        for group, model in (("constants", Constant), ("variables", Variable))
        for name in model.objects.of(company).values_list("name", flat=True)
    ]


def missing_values(source: str, company: Company) -> list[str]:
    """Only warnings: a person or a rule may set these later."""
    named = [path for path in paths_in(source) if path.startswith(("constants.", "variables."))]
    known = named_values(company) if named else []
    message = _("“%(path)s” does not exist yet, and is empty until it does.")
    return [
        _hinted(message % {"path": path}, next(iter(get_close_matches(path, known, 1, 0.85)), None))
        for path in named
        if path not in known
    ]


def _hinted(sentence: str, meant: str | None) -> str:
    return f"{sentence} " + _("Did you mean “%(path)s”?") % {"path": meant} if meant else sentence
