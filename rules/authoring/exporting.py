"""Rules as a file that another company can read: names instead of ids, and no secrets."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.actions.params import MessageField, References
from rules.actions.writing.param import ValuesField, paths_read
from rules.authoring.copying import content_of
from rules.authoring.references import Directory, declared, folded, slots
from rules.language.conditions import fields_in
from rules.language.syntax import paths_in
from rules.models import Rule
from rules.triggers.changed_params import WatchedField
from rules.triggers.date_reached import WatchedDate

FORMAT = 1


def key_in_file(name: str) -> str:
    """`stage_id` holds an id, and `stage` a name."""
    return re.sub(r"_id(s?)$", r"\1", name)


def export_rules(company: Company, chosen: Sequence[Rule]) -> dict[str, Any]:
    _check_leaders(chosen)
    directory = Directory(company)
    used = {path for rule in chosen for path in _paths(content_of(rule))}
    return {
        "format": FORMAT,
        "custom_fields": {
            f.path: f.kind for f in CustomField.objects.of(company) if f.path in used
        },
        "rules": [_entry(rule, directory) for rule in chosen],
    }


def _entry(rule: Rule, directory: Directory) -> dict[str, Any]:
    values: dict[str, Any] = deepcopy(content_of(rule)) | {"mode": rule.mode}
    if written := values["params"].get("values"):
        param: Any = declared(values)["params"](directory.company).fields["values"]
        values["params"]["values"] = param.portable(written)
    for slot in slots(values):
        names = [directory[slot.field].portable(pk) for pk in slot.ids(values)]
        holder = slot.holder(values)
        holder.pop(slot.name, None)
        if names:
            holder[key_in_file(slot.name)] = (
                names if isinstance(slot.field, References) else names[0]
            )
    return values


def _paths(values: Mapping[str, Any]) -> Iterator[str]:
    yield from fields_in(values["conditions"])
    yield from paths_in(values["message"])
    for group, form in declared(values).items():
        for name, value in values[group].items():
            if isinstance(form.base_fields.get(name), MessageField):
                yield from paths_in(value)
            elif isinstance(form.base_fields.get(name), WatchedDate | WatchedField):
                yield value
            elif isinstance(form.base_fields.get(name), ValuesField):
                yield from (*value, *paths_read(value))


def _check_leaders(chosen: Sequence[Rule]) -> None:
    """A file in which a name could mean two rules would come back as another sequence."""
    leaders = {rule.follows for rule in chosen if rule.follows}
    counts = Counter(folded(rule.name) for rule in {*chosen, *leaders})
    if unclear := sorted({rule.name for rule in leaders if counts[folded(rule.name)] > 1}):
        message = _("Several rules are called “%(name)s”, and one is followed. Rename it first.")
        raise ValidationError([ValidationError(message, "ambiguous", {"name": n}) for n in unclear])
