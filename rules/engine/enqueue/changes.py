"""An edit becomes an event for each changed field that a rule watches, and for no other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import BooleanField, Model
from django.db.models.expressions import RawSQL

from firmspace.crm.describe import load_relations
from firmspace.crm.models import Deal
from firmspace.events.publishing import Publication, publish
from firmspace.events.records import Write
from rules.language.watched import Watched
from rules.models import Mode, Rule
from rules.triggers.records.changed import CHANGED, change_event, rows_behind


def is_watched() -> dict[type[Model], RawSQL]:
    """By model. It is asked along with the row, so that a save pays no statement to learn it."""
    return {
        # As text, because Django would compile an `Exists` anew for every save.
        model: RawSQL(
            f"EXISTS (SELECT 1 FROM {Rule._meta.db_table} AS watcher"
            f" WHERE watcher.company_id = {model._meta.db_table}.company_id"
            ' AND watcher."trigger" = %s AND watcher.mode <> %s'
            " AND watcher.replaced_by_id IS NULL)",
            (name, Mode.OFF.value),
            BooleanField(),
        )
        for name, model in CHANGED.items()
    }


def publish_changes(_publications: Sequence[Publication], writes: Sequence[Write[Any]]) -> None:
    """In the writes' transaction. They are all of one model."""
    if not (writes := [write for write in writes if write.is_watched]):
        return
    fields = _fields_watched(writes)
    changes = [
        (write, field, field.held_in(vars(write.old)), field.held_in(vars(write.record)))
        for write in writes
        for field in fields[write.record.company_id]
        if field.differs(vars(write.old), vars(write.record))
    ]
    held: dict[Watched, list[Any]] = defaultdict(list)
    for _write, field, *values in changes:
        held[field] += values
    rows = {field: rows_behind(field, values) for field, values in held.items()}
    load_relations([write.record for write, *_ in changes if isinstance(write.record, Deal)])
    publish(
        [
            (write.actor, change_event(write.record, field.change(before, after, rows[field])))
            for write, field, before, after in changes
        ]
    )


def _fields_watched(writes: Sequence[Write[Any]]) -> dict[int, list[Watched]]:
    """By company, in the order of their rules."""
    rules = Rule.across_companies.filter(
        company__in={write.record.company_id for write in writes},
        replaced_by=None,
        trigger__in=[name for name, model in CHANGED.items() if type(writes[0].record) is model],
    )
    rows = rules.exclude(mode=Mode.OFF).order_by("pk").values_list("company", "trigger_params")
    fields = defaultdict(list)
    for company_id, path in dict.fromkeys((pk, params["field"]) for pk, params in rows):
        fields[company_id].append(Watched(path))
    return fields
