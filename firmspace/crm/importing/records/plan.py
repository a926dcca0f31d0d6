"""What one row is to do."""

from dataclasses import dataclass, field
from typing import Any

from django.db import models

from firmspace.crm.importing.headings import CUSTOM


@dataclass(slots=True)
class RowPlan:
    row: int
    pk: int | None  # None creates a record
    values: dict[str, Any]  # under an attname there may be a draft, which is yet to get its id
    opts_out: int | None = None  # the id of a deal's customer who wants no e-mail
    customer: dict[str, Any] = field(default_factory=dict)  # as the row describes them
    customer_id: int | None = None  # if they exist
    said: dict[str, Any] = field(default_factory=dict)  # by attname, in the file's own words
    fingerprint: int | None = None
    stand_ins: dict[str, str] = field(default_factory=dict)  # as `FurtherValues.place` returns them
    # Once the record is read:
    stored: dict[str, Any] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)  # values that would undo a later change

    def id_or_value(self, name: str) -> Any:
        value = self.values[name]
        return value.pk if isinstance(value, models.Model) else value

    def columns(self) -> dict[str, Any]:
        """The values as the service takes them."""
        values = dict(self.values)
        for name in self.values:
            if name.startswith(CUSTOM):
                custom = values.setdefault("custom", dict(self.stored.get("custom", {})))
                custom[name.removeprefix(CUSTOM)] = values.pop(name)
            elif name.endswith("_id"):
                values[name] = self.id_or_value(name)
        return values
