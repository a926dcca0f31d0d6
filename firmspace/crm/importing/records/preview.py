"""The first records that an import makes or changes, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.companies.team import colleagues
from firmspace.core import formats
from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.crm.importing.records.plan import RowPlan
from firmspace.crm.importing.records.planning import Planner
from firmspace.crm.kinds import as_date
from firmspace.crm.models import Contact
from firmspace.events.records import Write

NEW, CHANGED, KEPT = "new", "changed", "kept"
MOST_SHOWN = {NEW: 50, CHANGED: 200, KEPT: 50}
LONGEST_VALUE = 300


class ImportPreview:
    """Each entry has a `row`, a `result`, a `name` and `fields`, as JSON."""

    def __init__(self, planner: Planner, actor: Actor) -> None:
        self._planner, self._actor, self._company = planner, actor, planner.company
        self._model = planner.service.model
        self._owners = {user.pk: str(user) for user in colleagues(self._company)}
        self._customers: dict[int, Contact] = {}
        self._counts: Counter[str] = Counter()

    def add(self, plans: Sequence[RowPlan]) -> None:
        shown = [(plan, result) for plan in plans if (result := self._admit(plan))]
        sides = (side for plan, _result in shown for side in (plan.stored, plan.values, plan.kept))
        ids = {pk for side in sides if isinstance(pk := side.get("contact_id"), int)}
        self._customers = self._planner.customers.by_id(ids)
        self._planner.outcome.records += [self._entry(plan, result) for plan, result in shown]

    def _admit(self, plan: RowPlan) -> str:
        result = NEW if not plan.pk else CHANGED if plan.values else KEPT if plan.kept else ""
        self._counts[result] += 1
        return result if self._counts[result] <= MOST_SHOWN.get(result, 0) else ""

    def _entry(self, plan: RowPlan, result: str) -> dict[str, Any]:
        values = plan.values | self._derived(plan)
        naming = "name" if self._model is Contact else "title"
        name = plan.stored.get(naming) or values.pop(naming)
        fields = list(self._fields(plan, values))
        return {"row": plan.row, "result": result, "name": name, "fields": fields}

    def _derived(self, plan: RowPlan) -> dict[str, Any]:
        """A contact's name may follow its parts."""
        if self._model is not Contact or not plan.stored:
            return {}
        old = Contact(**{name: plan.stored[name] for name in ("name", "first_name", "last_name")})
        vars(new := copy(old)).update(plan.values)
        self._planner.service.complete(Write(self._actor, new, old))
        return {"name": new.name} if new.name != old.name else {}

    def _fields(self, plan: RowPlan, values: dict[str, Any]) -> Iterator[dict[str, Any]]:
        labels = {field.attname: field.verbose_name for field in self._model._meta.fields}
        labels |= {name: field.label for name, field in self._planner.custom.items()}
        values = values | plan.kept
        for name in filter(values.__contains__, labels):
            yield {
                "label": capfirst(str(labels[name])),
                "before": self._shown(name, plan.stored.get(name)),
                "after": self._shown(name, values[name]),
                "kept": name in plan.kept,
            }

    def _shown(self, name: str, value: Any) -> str:
        if value is None:
            return ""
        return one_line(", ".join(self._text(name, value).splitlines()), LONGEST_VALUE)

    def _text(self, name: str, value: Any) -> str:
        if (field := self._planner.custom.get(name)) and field.kind == field.Kind.DATE:
            with suppress(ValueError):  # a stored one may be older than the definition
                value = as_date(value)
        match name:
            case "stage_id":
                stage = self._planner.stages.known(value)
                return f"{stage.name} ({stage.pipeline.name})"
            case "contact_id":
                return str(value if isinstance(value, Contact) else self._customers.get(value, ""))
            case "owner_id":
                return self._owners.get(value) or _("A former member")
            case "amount":
                return formats.money(value, self._company)
            case "created_at":
                value = self._company.day_of(value)
        return formats.plain_value(value, self._company)
