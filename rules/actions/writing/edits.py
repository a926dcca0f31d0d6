"""From a rule's `values` to the edit of a record: filled in, compared, shown and written.

An edit is plain data, by placeholder path. None clears a field.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

from django.core.exceptions import ValidationError

from firmspace.core.actor import Actor
from firmspace.crm.models import Contact, CustomField, Deal
from firmspace.crm.services import contacts, deals
from firmspace.events.records import Records, Write
from firmspace.events.snapshots import plain
from firmspace.outbound.errors import ErrorClass
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Refusal
from rules.language.fields import field_at
from rules.language.values import OPT_OUT, in_order, is_empty, shown, value_for

Edit = dict[str, Any]
Record = Deal | Contact
_SERVICES: dict[type[Record], Records[Any]] = {Deal: deals, Contact: contacts}


def filled_in(situation: Situation, values: Mapping[str, Any]) -> Edit | Refusal:
    """What comes out empty is left out. One value that cannot be read refuses them all."""
    company, definitions = situation.company, situation.facts.all(CustomField)
    data, today = situation.text_values(), company.day_of(situation.now)
    edit, problems = {}, []
    for path, source in in_order(values).items():
        try:
            value = value_for(field_at(path, definitions), source, data, company, today)
        except ValidationError as error:
            problems += error.messages
        else:
            if value if path == OPT_OUT else value is not None or source is None:
                edit[path] = value
    return invalid(" ".join(problems)) if problems else edit


def invalid(message: str) -> Refusal:
    return Refusal("invalid_value", message, ErrorClass.VALIDATION)


def part_of(edit: Edit, group: str) -> Edit:
    return {path: value for path, value in edit.items() if path.startswith(f"{group}.")}


def news_for(record: Record, edit: Edit, *, only_if_empty: bool = False) -> Edit:
    """What of the edit would change the record."""

    def is_news(path: str, value: Any) -> bool:
        name = path.partition(".")[2]
        custom = name.removeprefix("custom.")
        old = plain(getattr(record, name)) if name == custom else record.custom.get(custom)
        if is_empty(old) or (path == OPT_OUT and not old):
            return value is not None
        return not only_if_empty and old != value

    return {path: value for path, value in edit.items() if is_news(path, value)}


def in_words(edit: Edit, facts: Facts) -> str:
    definitions = facts.all(CustomField)
    fields = ((field_at(path, definitions), value) for path, value in in_order(edit).items())
    return "; ".join(f"{f.label}: {shown(f, value, facts.company)}" for f, value in fields)


def columns(model: type[Record], edit: Edit, custom: Mapping[str, Any]) -> dict[str, Any]:
    """The edit as a service takes it, for a record that has these `custom` values so far."""
    values: dict[str, Any] = {}
    for path, value in in_order(edit).items():
        name, _dot, key = path.partition(".")[2].partition(".")
        if key:
            values[name] = {**values.get(name, custom), key: value}
            if value is None:
                del values[name][key]
        else:
            field: Any = model._meta.get_field(name)
            values[name] = field.get_default() if value is None else field.to_python(value)
    return values


def show(record: Record, edit: Edit, facts: Facts) -> None:
    """Changes the record in memory, and what follows from that: a name from its parts."""
    old = copy(record)
    vars(record).update(columns(type(record), edit, record.custom))
    _SERVICES[type(record)].complete(Write(Actor(facts.company), record, old))
    if isinstance(record, Contact):
        facts.contacts.file(record)


def write_all(model: type[Record], edits: Sequence[tuple[Actor, int, Edit]]) -> None:
    """In order. The caller has locked the records."""
    wanted = {pk for _actor, pk, edit in edits if any(".custom." in path for path in edit)}
    customs = dict(model.across_companies.filter(pk__in=wanted).values_list("pk", "custom"))
    writes = []
    for actor, pk, edit in edits:
        if values := columns(model, edit, customs.get(pk, {})):
            customs[pk] = values.get("custom", customs.get(pk, {}))
            writes.append((actor, pk, values))
    if writes:
        _SERVICES[model].update_all(writes)
