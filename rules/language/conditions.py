"""A rule's conditions: all must hold, and of those in an `any` group, one.

[{"field": "deal.amount", "op": "gte", "value": "1000"}, {"any": [{...}, {...}]}]
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.formats import number_format
from django.utils.translation import gettext as _, gettext_lazy

from firmspace.core.numbers import page_language, written
from firmspace.crm.kinds import as_boolean, as_number, as_text
from firmspace.crm.models import CustomField
from rules.language.comparing import (
    ANY_DAY,
    IN_PART,
    LISTS,
    OPERATORS,
    inferred_kind,
    is_fraction,
    is_numeric,
    is_readable,
    is_undecided,
    read,
)
from rules.language.fields import QUESTIONS, Field, field_at

MAX_CONDITIONS = 50
MAX_VALUES = 200  # in the list of one `in`
MAX_LENGTH = 1000  # of a field's name, or a value
_FAR_AHEAD = date(3000, 1, 1)

_NUMBER = gettext_lazy("“%(field)s” is a number, and “%(value)s” is not. Write one such as 12.5.")
_UNLIKE = {
    "number": _NUMBER,
    "money": _NUMBER,
    "date": gettext_lazy(
        "“%(field)s” is a date, and “%(value)s” is not. Write 2027-03-31, today or today+7."
    ),
    "boolean": gettext_lazy("“%(field)s” is yes or no, and “%(value)s” is neither."),
}


class Condition(NamedTuple):
    field: str
    op: str
    value: Any = None

    @property
    def values(self) -> list[Any]:
        if OPERATORS[self.op].test is None:
            return []
        return self.value if self.op in (*LISTS, "between") else [self.value]

    def __str__(self) -> str:
        return self.as_label()

    def as_label(self, definitions: Iterable[CustomField] = ()) -> str:
        """For beside the value that was found, so both are quoted and written alike."""
        return self._worded(str(field_at(self.field, definitions).label), _quoted)

    def in_a_sentence(self, definitions: Iterable[CustomField] = ()) -> str:
        return self._worded(field_at(self.field, definitions).in_a_sentence, _spoken)

    def _worded(self, subject: str, write: Callable[[Field, str, Any], str]) -> str:
        field = field_at(self.field)
        if field.kind == "boolean" and self.op in ("eq", "ne"):
            is_yes = as_boolean(self.value) == (self.op == "eq")
            return subject if is_yes else _("not “%(fact)s”") % {"fact": field.label}
        between = f" {_('and')} " if self.op == "between" else ", "
        values = between.join(write(field, self.op, value) for value in self.values)
        phrase = OPERATORS[self.op].worded(field.kind or inferred_kind(self.op, *self.values))
        return f"{subject} {phrase} {values}".strip()


def _quoted(field: Field, op: str, value: Any) -> str:
    return _("“%(name)s”") % {"name": shown_value(field, op, value)}


def _spoken(field: Field, op: str, value: Any) -> str:
    if not field.kind and as_text(value) in ("true", "false"):
        return _("yes") if as_boolean(value) else _("no")
    # In a list, the commas of large numbers could not be told from those between them.
    if field.kind in ("number", "money") and op not in LISTS and is_readable(value, "number"):
        return number_format(as_number(value).normalize(), use_l10n=True, force_grouping=True)
    return _quoted(field, op, value)


def shown_value(field: Field, op: str, value: Any) -> str:
    if is_numeric(field.kind, op) and is_readable(value, "number"):
        return written(as_number(value).normalize(), page_language())
    if is_undecided(field.kind, op) and is_fraction(value):
        return written(as_number(value), page_language())
    if field.kind == "boolean" and is_readable(value, "boolean"):
        return _("yes") if as_boolean(value) else _("no")
    return field.name_of(as_text(value))


Clause = list[Condition]  # holds if any of them does


def clauses(conditions: Sequence[Any]) -> list[Clause]:
    """Of conditions that have passed `validate_conditions`."""
    return [[Condition(**leaf) for leaf in leaves(item)] for item in conditions]


def fields_in(conditions: Sequence[Any]) -> set[str]:
    return {leaf["field"] for item in conditions for leaf in leaves(item)}


def in_words(clause: Clause, definitions: Iterable[CustomField] = ()) -> str:
    return f" {_('or')} ".join(each.in_a_sentence(definitions) for each in clause)


def all_in_words(conditions: Sequence[Any], definitions: Iterable[CustomField] = ()) -> str:
    """A custom field goes by its label if it is among the `definitions`, or else by its name."""
    parts = [(in_words(clause, definitions), len(clause)) for clause in clauses(conditions)]
    told = (f"({words})" if size > 1 and len(parts) > 1 else words for words, size in parts)
    return f" {_('and')} ".join(told)


def leaves(item: Any, depth: int = 0) -> Iterator[Any]:
    if not (isinstance(item, dict) and item.keys() == {"any"}):
        yield item
    elif isinstance(item["any"], list) and item["any"] and depth < MAX_CONDITIONS:
        for member in item["any"]:
            yield from leaves(member, depth + 1)
    else:
        raise ValidationError(_("“any” takes a list of conditions."), "invalid_condition")


def validate_conditions(conditions: Any) -> None:
    """Their shape and size. `check_types` needs the company's custom fields."""
    if not isinstance(conditions, list):
        raise ValidationError(_("The conditions are a list."), "invalid_condition")
    found = [leaf for item in conditions for leaf in leaves(item)]
    if len(found) > MAX_CONDITIONS:
        message = _("A rule can have %(limit)d conditions at most.")
        raise ValidationError(message, "too_many_conditions", {"limit": MAX_CONDITIONS})
    for leaf in found:
        _validate_leaf(leaf)


def _validate_leaf(leaf: Any) -> None:
    is_shaped = isinstance(leaf, dict) and leaf.keys() - {"value"} == {"field", "op"}
    if not (is_shaped and isinstance(leaf["field"], str) and _is_value(leaf["field"])):
        message = _("A condition has a “field”, an “op” and, for most of these, a “value”.")
        raise ValidationError(message, "invalid_condition")
    words = {"field": field_at(leaf["field"]).label, "op": leaf["op"], "limit": MAX_VALUES}
    if not isinstance(leaf["op"], str) or leaf["op"] not in OPERATORS:
        message = _("There is no comparison “%(op)s”. Use one of: %(ops)s.")
        raise ValidationError(message, "unknown_operator", words | {"ops": ", ".join(OPERATORS)})
    values = Condition(**leaf).values
    if leaf["op"] == "between" and not (isinstance(values, list) and len(values) == 2):
        message = _("“%(field)s” needs a list of two values to be between.")
        raise ValidationError(message, "invalid_value", words)
    if leaf["op"] in LISTS and not (isinstance(values, list) and 0 < len(values) <= MAX_VALUES):
        message = _("“%(field)s” needs a list of 1 to %(limit)d values to be one of.")
        raise ValidationError(message, "invalid_value", words)
    if not all(map(_is_value, values)):
        message = _("“%(field)s” needs a value to compare with, of up to %(limit)d characters.")
        raise ValidationError(message, "invalid_value", words | {"limit": MAX_LENGTH})


def _is_value(value: Any) -> bool:
    return isinstance(value, str | int | float) and 0 < len(as_text(value)) <= MAX_LENGTH


def check_types(condition: Condition, definitions: Sequence[CustomField]) -> None:
    field, operator = field_at(condition.field, definitions), OPERATORS[condition.op]
    if field.kind not in operator.kinds or (field.path in QUESTIONS and operator.test is None):
        message = _("“%(field)s” cannot be compared with “%(op)s”.")
        raise ValidationError(
            message, "type_mismatch", {"field": field.label, "op": operator.phrase}
        )
    for value in condition.values:
        _check_value(field, condition.op, value)
    if condition.op == "between":
        _check_range(field, *condition.values)


def _check_range(field: Field, low: Any, high: Any) -> None:
    words = {"field": field.label}
    words |= {"low": shown_value(field, "gte", low), "high": shown_value(field, "lte", high)}
    if (kind := field.kind or inferred_kind("between", low, high)) == "text":
        message = _("For “%(field)s”, “%(low)s” and “%(high)s” must be two numbers or two dates.")
        raise ValidationError(message, "type_mismatch", words)
    # Which of “today” and a fixed date comes first depends on the day.
    if all(read(low, kind, day) > read(high, kind, day) for day in (ANY_DAY, _FAR_AHEAD)):
        message = _("“%(field)s” is never between “%(low)s” and “%(high)s”. Put the lower first.")
        raise ValidationError(message, "empty_range", words)


def _check_value(field: Field, op: str, value: Any) -> None:
    words = {"field": field.label, "value": as_text(value), "choices": ", ".join(field.choices)}
    if not field.kind and inferred_kind(op, value) not in OPERATORS[op].kinds:
        message = _("To compare “%(field)s” by size, “%(value)s” must be a number or a date.")
        raise ValidationError(message, "type_mismatch", words)
    if field.kind in _UNLIKE and not is_readable(value, field.kind):
        raise ValidationError(_UNLIKE[field.kind], "type_mismatch", words)
    offered = {choice.casefold() for choice in field.choices}
    if offered and op not in IN_PART and as_text(value).casefold() not in offered:
        message = _("“%(field)s” is never “%(value)s”. Its choices are: %(choices)s.")
        raise ValidationError(message, "unknown_choice", words)
