"""Records as they were: the live row, wound back through its changes and then played forward."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from firmspace.events.models import Change
from firmspace.events.snapshots import revive
from rules.simulation.past.reading import among, read_records, read_values

_UPDATED, _DELETED = Change.Kind.UPDATED.value, Change.Kind.DELETED.value


@dataclass(slots=True)
class Timeline:
    """One instance, changed in place as the time goes by. Time cannot go back."""

    record: Any
    exists: bool
    # What is still to come, latest first: when, whether it exists then, and the values it gets.
    ahead: list[tuple[datetime, bool, dict[str, Any]]] = field(default_factory=list)
    stays: bool = False  # reading it anew would take long, or lose a simulated effect

    def at(self, moment: datetime) -> Any:
        while self.ahead and self.ahead[-1][0] <= moment:
            _at, self.exists, values = self.ahead.pop()
            vars(self.record).update(values)
        return self.record if self.exists else None


def values_of(lines: Collection[Timeline], attname: str) -> set[Any]:
    """All that this field holds from now on, if the records have such a field."""
    now = {vars(line.record).get(attname) for line in lines}
    return now | {values.get(attname) for line in lines for _at, _exists, values in line.ahead}


def read_timelines(
    model: Any,
    company_id: int,
    ids: Collection[int] | None,
    since: datetime,
    undone_jobs: Container[int] = (),
) -> dict[int, Timeline]:
    """Of these records, or of all the company's. The edits of `undone_jobs` never come about."""
    if ids is None:
        rows, changes = model.objects.of(company_id), Change.objects.of(company_id)
    else:
        # The company is compared below: in SQL it tempts the planner to read all of its rows.
        rows = model.across_companies.filter(pk__in=among(ids))
        changes = Change.across_companies.filter(record_id__in=among(ids))
        # Whatever names a record by its id comes after that record's creation.
        changes = changes.exclude(kind=Change.Kind.CREATED)
    records = read_records(rows.order_by())
    lines = {row.id: Timeline(row, True) for row in records if row.company_id == company_id}
    changes = changes.filter(record_type=model._meta.model_name, at__gt=since).order_by()
    columns = ("id", "record_id", "company", "at", "kind", "before", "job_id")
    readers = {f.attname: f.to_python for f in model._meta.fields}
    for _pk, pk, owner_id, at, kind, before, job_id in sorted(
        read_values(changes, *columns), reverse=True
    ):
        if owner_id != company_id:
            continue
        if kind == _DELETED:
            record = revive(model, before, id=pk, company_id=company_id)
            lines[pk] = Timeline(record, True, [(at, False, {})])
        elif (line := lines.get(pk)) is None:
            continue  # it went without a trace, with another record or by pruning
        elif kind == _UPDATED:
            values = vars(line.record)
            after = {name: values[name] for name in before if name in values}
            values.update((name, readers[name](before[name])) for name in after)
            if job_id not in undone_jobs:
                line.ahead.append((at, True, after))
        else:
            line.exists = False
            line.ahead.append((at, True, {}))
    return lines
