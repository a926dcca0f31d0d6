"""A field of a deal or a contact whose changes a rule can hear. Nothing here makes a query."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Model

from firmspace.companies.models import User
from firmspace.core.money import with_decimals
from firmspace.crm.describe import CONTACT_COLUMNS, DEAL_COLUMNS, Data
from firmspace.crm.models import Stage
from firmspace.events.snapshots import plain
from rules.language.comparing import ANY_DAY, compare
from rules.language.fields import field_at

CHANGE = "change"  # in an event's data
Rows = Callable[[Any, int | None], Any]  # finds a stage or a user by model and id

# By path: the deal's column that holds the id, what that names, and how a rule reads the row.
_REFERENCES: dict[str, tuple[str, type[Model], Callable[[Any], str]]] = {
    "stage.name": ("stage_id", Stage, str),
    "owner.name": ("owner_id", User, str),
    "owner.email": ("owner_id", User, lambda user: user.email),
}
# By kind of record: the group of its own placeholders, and those that can be watched.
GROUPS = {"deal": "deal", "contact": "customer"}
WATCHABLE = {
    "deal": [*(f"deal.{name}" for name in DEAL_COLUMNS if name != "custom"), *_REFERENCES],
    "contact": [f"customer.{name}" for name in CONTACT_COLUMNS if name != "custom"],
}


def is_watchable(path: str, kind: str) -> bool:
    """As everywhere, a custom name can do without a definition."""
    is_custom = re.fullmatch(rf"{GROUPS[kind]}\.custom\.\w{{1,64}}", path)
    return bool(is_custom) or path in WATCHABLE[kind]


@dataclass(frozen=True, slots=True)
class Watched:
    path: str

    @property
    def kind(self) -> str:
        """Of the record that has the field."""
        return "contact" if self.path.startswith("customer.") else "deal"

    @property
    def column(self) -> str:
        return _REFERENCES[self.path][0] if self.refers_to else self.path.split(".")[1]

    @property
    def refers_to(self) -> type[Model] | None:
        return _REFERENCES[self.path][1] if self.path in _REFERENCES else None

    def is_written_by(self, path: str) -> bool:
        """The owner has two paths."""
        return path == self.path or (path in _REFERENCES and _REFERENCES[path][0] == self.column)

    def held_in(self, columns: Mapping[str, Any]) -> Any:
        """Of a record's `vars`, or one side of a stored change. A stage or owner is its id."""
        value = columns.get(self.column)
        if self.column == "custom":
            return (value or {}).get(self.path.split(".")[2])
        return plain(with_decimals(value) if isinstance(value, Decimal) else value)

    def differs(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
        return not is_same(self.held_in(old), self.held_in(new))

    def shown(self, held: Any, rows: Rows) -> Any:
        """What its placeholder says."""
        if self.refers_to is None:
            return held
        row = rows(self.refers_to, held)
        return row and _REFERENCES[self.path][2](row)

    def change(self, before: Any, after: Any, rows: Rows) -> Data:
        """An event's data, from what the field held. Two stages or people may have one name."""
        shown = {"before": self.shown(before, rows), "after": self.shown(after, rows)}
        ids = {"ids": [before, after]} if self.refers_to else {}
        return {CHANGE: {"field": self.path, **shown, **ids}}

    def matches(self, shown: Any, wanted: str | None) -> bool:
        """As the condition "is" would. A custom value is of the kind that it is stored as."""
        if wanted is None:
            return True
        kind = field_at(self.path).kind or _kind_of(shown, wanted)
        try:
            return compare(shown, "eq", wanted, kind, ANY_DAY)
        except ValueError:
            return False


def held_by(change: Data) -> tuple[Any, Any]:
    """What the field held before and after the change that an event tells of."""
    before, after = change.get("ids") or (change["before"], change["after"])
    return before, after


def is_same(one: Any, other: Any) -> bool:
    """A form that stores a field as empty or unticked for the first time has changed nothing."""
    return bool(one == other or (_is_unset(one) and _is_unset(other)))


def _is_unset(value: Any) -> bool:
    return value is None or value is False or value == ""


def _kind_of(value: Any, wanted: str) -> str:
    if isinstance(value, bool) or (value is None and wanted == "false"):
        return "boolean"
    return "number" if isinstance(value, int | float | Decimal) else "text"
