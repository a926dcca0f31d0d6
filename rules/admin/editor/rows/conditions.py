"""A rule's conditions as rows of a form. A row that begins with "or" joins the one above it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string

from firmspace.companies.models import Company
from firmspace.core.money import USUAL_DECIMALS, decimals_of
from firmspace.crm.kinds import as_text
from firmspace.crm.models import CustomField
from rules.admin.editor.rows import numbers
from rules.admin.editor.rows.base import RowsField, sent_rows
from rules.admin.editor.rows.lists import cells_of, line_of
from rules.authoring.proofreading import fills, named_values
from rules.language.comparing import LISTS, OPERATORS
from rules.language.conditions import MAX_CONDITIONS, Condition, leaves, validate_conditions
from rules.language.fields import BUILT_IN, QUESTIONS, Field, field_at
from rules.triggers.intake.sources import source_fields

OTHER = "other"  # the field is typed rather than chosen


@dataclass(frozen=True, slots=True)
class Row:
    join: str = "and"
    field: str = ""
    op: str = "eq"
    value: str = ""
    upto: str = ""  # the second value of `between`

    def converted(self, convert: Callable[[str], str]) -> "Row":
        upto = convert(self.upto) if self.op == "between" else ""
        return replace(self, value=convert(self.value), upto=upto)

    def named(self, rename: Callable[[str], str]) -> "Row":
        """A list is typed, so it has the names of its choices where a dropdown has their codes."""
        cells = cells_of(self.value) if self.op in LISTS else []
        renamed = [rename(cell) for cell in cells]
        return self if renamed == cells else replace(self, value=line_of(renamed))


class TypedRows(list[Row]):
    """As they were sent, with their numbers in the page's language."""


@dataclass(frozen=True, slots=True)
class Offer:
    field: Field
    triggers: list[str]
    currency: str = ""

    @property
    def places(self) -> int | None:
        """An amount may be compared with cents even in a currency that has none."""
        is_amount = self.field.kind == "money"
        return max(decimals_of(self.currency), USUAL_DECIMALS) if is_amount else None


def offers(company: Company, triggers: Sequence[str]) -> list[Offer]:
    definitions = list(CustomField.objects.of(company))
    paths = [*QUESTIONS, *BUILT_IN, *(d.path for d in definitions), *named_values(company)]
    known = [
        Offer(
            field_at(path, definitions), [t for t in triggers if fills(t, path)], company.currency
        )
        for path in dict.fromkeys(paths)
    ]
    return [*_offers_of_sources(company, triggers), *known]


def _offers_of_sources(company: Company, triggers: Sequence[str]) -> Iterable[Offer]:
    """A row names only the path. Where sources disagree about it, the values tell."""
    found: dict[str, Offer] = {}
    for field, filling in source_fields(company, triggers):
        if other := found.get(field.path):
            field = field if field == other.field else field_at(field.path)
            filling = [*other.triggers, *filling]
        found[field.path] = Offer(field, filling, company.currency)
    return found.values()


def rows_of(conditions: Sequence[Any]) -> list[Row]:
    return [
        Row("or" if place else "and", leaf["field"], leaf["op"], *_written(leaf))
        for item in conditions
        for place, leaf in enumerate(leaves(item))
    ]


def conditions_of(rows: Sequence[Row]) -> list[Any]:
    groups: list[list[Any]] = []
    for row in rows:
        if row.join != "or" or not groups:
            groups.append([])
        groups[-1].append({"field": row.field, "op": row.op} | _value_of(row))
    return [{"any": group} if len(group) > 1 else group[0] for group in groups]


def _written(leaf: Mapping[str, Any]) -> list[str]:
    """What the row's inputs hold."""
    texts = [as_text(value) for value in Condition(**leaf).values]
    return [line_of(texts)] if leaf["op"] in LISTS else [" ".join(t.splitlines()) for t in texts]


def _value_of(row: Row) -> dict[str, Any]:
    if row.op in ("empty", "not_empty"):
        return {}
    if row.op == "between":
        return {"value": [row.value, row.upto]}
    return {"value": cells_of(row.value) if row.op in LISTS else row.value}


class ConditionRows(forms.Widget):
    offers: Sequence[Offer] = ()

    def shown(self, conditions: Sequence[Any]) -> list[Row]:
        def shown(row: Row, field: Field) -> Row:
            return row.converted(partial(numbers.as_shown, field, row.op)).named(field.name_of)

        return [shown(row, self._offer(row).field) for row in rows_of(conditions)]

    def read(self, rows: TypedRows) -> list[Any]:
        def stored(row: Row, offer: Offer) -> Row:
            return row.converted(
                partial(numbers.as_stored, offer.field, row.op, places=offer.places)
            ).named(offer.field.choice_named)

        return conditions_of([stored(row, self._offer(row)) for row in rows])

    def _offer(self, row: Row) -> Offer:
        offered = (offer for offer in self.offers if offer.field.path == row.field)
        return next(offered, None) or Offer(field_at(row.field), [])

    def value_from_datadict(self, data: Any, files: Any, name: str) -> TypedRows:
        rows = TypedRows()
        for prefix in sent_rows(data, name):
            join, typed, op, value, upto = (
                data.get(f"{prefix}-{part}", "").strip()
                for part in ("join", "path", "op", "value", "upto")
            )
            if chosen := data.get(f"{prefix}-field"):  # a sender's key may end in a space
                rows.append(Row(join, typed if chosen == OTHER else chosen, op, value, upto))
        return rows

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = value if isinstance(value, TypedRows) else self.shown(json.loads(value) or [])
        context = {
            "name": name,
            "rows": [*rows, Row()],
            "offers": self.offers,
            "offered": {offer.field.path for offer in self.offers} | {""},
            "operators": OPERATORS,
            "limit": MAX_CONDITIONS,
        }
        return render_to_string("admin/rules/rule/conditions.html", context)


class ConditionsField(RowsField):
    widget: Any = ConditionRows

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, TypedRows):
            return value
        if isinstance(value, str):  # from a link to a filled-in form
            try:
                validate_conditions(value := self.to_python(value))
            except (ValidationError, ValueError, RecursionError):
                value = []
        return super().prepare_value(value)

    def to_python(self, value: Any) -> Any:
        if isinstance(value, TypedRows):
            return self.widget.read(value)
        return super().to_python(value) or []

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return bool(self.widget.shown(initial or []) != self.widget.shown(self.to_python(data)))
        except (ValidationError, ValueError, LookupError, TypeError):  # not what we had shown
            return True
