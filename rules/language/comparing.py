"""Compares a record's value with a condition's."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from firmspace.crm.kinds import READERS
from rules.language.work import STEP, spend

DATED = ("", "date")  # the kinds whose values can depend on what day it is
ANY_DAY = date(2000, 1, 1)  # for the others
LISTS = ("in", "not_in")  # the operators that take any number of values
IN_PART = ("contains", "not_contains", "starts_with", "ends_with")

_ANY = frozenset({"", *READERS})
_ORDERED = frozenset({"", "number", "money", "date"})
_TEXTS = frozenset({"", "text", "choice"})
_BY_SIZE = ("gt", "gte", "lt", "lte", "between")
_OPPOSITES = {"not_in": "in", "not_contains": "contains"}
_FRACTION = re.compile(r"-?(0|[1-9][0-9]{0,29})\.[0-9]{1,30}")
_TODAY = re.compile(r"today(?:\s*([+-])\s*([0-9]{1,4}))?")
_CODE = re.compile(r"\+|0[0-9]")  # begins a phone number or a postcode, and never an amount


@dataclass(frozen=True, slots=True)
class Operator:
    phrase: Promise | str
    kinds: frozenset[str] = _ANY
    test: Callable[[Any, Any], bool] | None = None  # None: it takes no value
    of_dates: Promise | str = ""

    def worded(self, kind: str) -> str:
        return str(self.of_dates if kind == "date" and self.of_dates else self.phrase)


OPERATORS = {
    "eq": Operator(_("is"), _ANY, operator.eq),
    "ne": Operator(_("is not"), _ANY, operator.ne),
    "gt": Operator(_("is more than"), _ORDERED, operator.gt, _("is after")),
    "gte": Operator(_("is at least"), _ORDERED, operator.ge, _("is on or after")),
    "lt": Operator(_("is less than"), _ORDERED, operator.lt, _("is before")),
    "lte": Operator(_("is at most"), _ORDERED, operator.le, _("is on or before")),
    "in": Operator(_("is one of"), _ANY - {"boolean"}, operator.eq),
    "not_in": Operator(_("is none of"), _ANY - {"boolean"}, operator.eq),
    "between": Operator(_("is between"), _ORDERED, operator.le),
    "contains": Operator(_("contains"), _TEXTS, operator.contains),
    "not_contains": Operator(_("does not contain"), _TEXTS, operator.contains),
    "starts_with": Operator(_("starts with"), _TEXTS, str.startswith),
    "ends_with": Operator(_("ends with"), _TEXTS, str.endswith),
    "empty": Operator(_("is empty")),
    "not_empty": Operator(_("is not empty")),
}


def compare(found: Any, op: str, wanted: Any, kind: str, today: date) -> bool:
    """Raises `ValueError` if the two cannot be read as values of one kind."""
    if op in _OPPOSITES:
        return not compare(found, _OPPOSITES[op], wanted, kind, today)
    spend(STEP + len(found) if isinstance(found, str) else STEP)
    test = OPERATORS[op].test
    is_empty = _is_empty(found)
    if test is None:
        return is_empty == (op == "empty")
    if is_empty and kind != "boolean":
        return op == "ne"
    if op == "in":
        return any(compare(found, "eq", one, kind, today) for one in wanted)
    if op == "between":
        low, high = wanted
        return compare(found, "gte", low, kind, today) and compare(found, "lte", high, kind, today)
    if op == "contains" and isinstance(found, list):
        return any(compare(one, "eq", wanted, kind, today) for one in found)
    found = False if is_empty else found  # what nobody has ticked is a no
    kind = kind or inferred_kind(op, found, wanted)
    if kind not in OPERATORS[op].kinds:
        raise ValueError(op)
    return test(read(found, kind, today), _read_once(wanted, kind, today))


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, (list, dict)) and not value)


def read(value: Any, kind: str, today: date) -> Any:
    """A date may also be `today`, `today+7` or `today-30`. Texts lose their case."""
    if kind == "money" and isinstance(value, Decimal):
        return value
    if kind == "date" and (relative := _TODAY.fullmatch(str(value).strip())):
        return today + timedelta(int(relative[1] + relative[2]) if relative[1] else 0)
    typed = READERS[kind](value)
    return typed.casefold() if isinstance(typed, str) else typed


_read_once = lru_cache(maxsize=1000, typed=True)(read)  # a rule's own values


def inferred_kind(op: str, *values: Any) -> str:
    """The narrowest kind that the operator takes, and as which all the values can be read."""
    has_code = op in ("eq", "ne") and any(map(is_code, values))
    for kind in ("boolean", "date") if has_code else ("boolean", "number", "date"):
        if kind in OPERATORS[op].kinds and all(is_readable(value, kind) for value in values):
            return kind
    return "text"


def is_code(value: Any) -> bool:
    return bool(_CODE.match(str(value)))


def is_fraction(value: Any) -> bool:
    """Such as 7.5, which each language writes in its own way."""
    return bool(_FRACTION.fullmatch(str(value)))


def is_undecided(kind: str, op: str) -> bool:
    """Whether each value tells by itself if it is a number or a text."""
    return not kind and op in ("eq", "ne", *LISTS)


def is_numeric(kind: str, op: str) -> bool:
    """Whether digits stand for a number here. Without a type, “1.10” may well be a text."""
    takes_value = op in OPERATORS and OPERATORS[op].test is not None
    return takes_value and (kind in ("number", "money") or (not kind and op in _BY_SIZE))


def is_readable(value: Any, kind: str) -> bool:
    try:
        read(value, kind, ANY_DAY)
    except ValueError:
        return False
    return True
