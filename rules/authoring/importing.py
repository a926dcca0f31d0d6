"""Makes all the rules and workflows of a file, or none, and then says what stood in the way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_triggers
from firmspace.core.text import one_line
from firmspace.crm.models import CustomField
from rules.actions.params import References
from rules.authoring import rule_file
from rules.authoring.action_checks import unknown_action
from rules.authoring.exporting import key_in_file
from rules.authoring.references import Directory, Slot, folded, slots
from rules.authoring.service import rules
from rules.models import Mode, Rule
from rules.models.rule import START, WAIT
from rules.triggers.sequences import FOLLOWING
from rules.workflows import tree

Entry = dict[str, Any]


@transaction.atomic
def import_rules(actor: Actor, content: bytes, *, keep_modes: bool = False) -> list[Rule]:
    """The new rules in the file's order, then its workflows. All are off unless `keep_modes`."""
    file = rule_file.read(content)
    sent = (entry.sent() for entry in (*file.rules, *file.workflows))
    entries = [{k: v for k, v in entry.items() if v is not None} for entry in sent]
    lock_triggers([actor.company.pk])  # a second click on "Import" finds the names taken
    faults = [*_missing_fields(actor.company, file.custom_fields), *_taken(actor.company, entries)]
    leaders = _leaders(entries, faults)
    directory = Directory(actor.company)
    made: dict[int, Rule] = {}
    for place in _leaders_first(entries, leaders, faults):
        entry, leader = entries[place], made.get(leaders.get(place, -1))
        entry["mode"] = entry.get("mode", Mode.OFF) if keep_modes else Mode.OFF
        if place in leaders:
            del entry["trigger_params"]["rule"]
        try:
            if place >= len(file.rules):
                _as_a_rule(entry)
            elif entry["action"] == START:
                raise unknown_action(START)
            _resolve(entry, directory)
            if leader:
                entry["trigger_params"]["rule_id"] = leader.pk
            if leader or place not in leaders:  # else its leader's fault has been noted
                made[place] = rules.create(actor, **entry)
        except ValidationError as error:
            faults += _about(entry, error)
    if faults:
        raise ValidationError(faults)
    return [made[place] for place in range(len(entries))]


def _as_a_rule(entry: Entry) -> None:
    """A workflow's entry. Its tree is checked for shape first, so that names can be found in it."""
    given = entry.pop("steps", None)
    stages = {str(step.get("key")): step[WAIT].pop("stage", None) for step in _waits(given)}
    steps = tree.cleaned(given)
    for step in _waits(steps):
        step[WAIT]["stage"] = stages[step["key"]]
    entry |= {"action": START, "params": {"steps": steps, "exit_when": entry.pop("exit_when", [])}}


def _waits(steps: Any) -> Iterator[tree.Step]:
    """Of a tree that nobody has checked yet."""
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict):
            if isinstance(step.get(WAIT), dict):
                yield step
            for branch in tree.BRANCHES:
                yield from _waits(step.get(branch))


def _missing_fields(company: Company, wanted: Mapping[str, str]) -> Iterator[ValidationError]:
    kinds = {field.path: field.kind for field in CustomField.objects.of(company)}
    message = _("Missing here: the custom field “%(path)s” of the type “%(kind)s”.")
    for path, kind in wanted.items():
        if kinds.get(path) != kind:
            label = dict(CustomField.Kind.choices).get(kind, kind)
            yield ValidationError(message, "missing", {"path": path, "kind": label})


def _taken(company: Company, entries: Sequence[Entry]) -> Iterator[ValidationError]:
    """A file that is imported twice must not make everything happen twice."""
    names = set(map(folded, Rule.listed(company).values_list("name", flat=True)))
    message = _("There is a rule “%(name)s” already. Rename one of the two.")
    for entry in entries:
        if folded(entry["name"]) in names:
            yield ValidationError(message, "taken", {"name": entry["name"]})


def _leaders(entries: Sequence[Entry], faults: list[ValidationError]) -> dict[int, int]:
    """By place in the file, the place of the rule that it follows, if that is in the file too."""
    places = defaultdict(list)
    for place, entry in enumerate(entries):
        places[folded(entry["name"])].append(place)
    leaders = {}
    for place, entry in enumerate(entries):
        name = entry.get("trigger_params", {}).get("rule")
        if entry["trigger"] in FOLLOWING and isinstance(name, str) and folded(name) in places:
            leaders[place], *others = places[folded(name)]
            if others:
                message = _("The file has several rules called “%(name)s”.")
                faults += _about(entry, ValidationError(message, "ambiguous", {"name": name}))
    return leaders


def _leaders_first(
    entries: Sequence[Entry], leaders: Mapping[int, int], faults: list[ValidationError]
) -> list[int]:
    graph = {place: [leaders[place]] if place in leaders else [] for place in range(len(entries))}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        message = _("These rules would follow each other in a circle: %(names)s.")
        names = " → ".join(entries[place]["name"] for place in error.args[1])
        faults.append(ValidationError(message, "cycle", {"names": names}))
        return list(graph)


def _resolve(entry: Entry, directory: Directory) -> None:
    """Put ids in place of the entry's names."""
    faults = defaultdict(list)
    for slot in slots(entry):
        ids, place = [], f"steps.{slot.step}" if slot.step else NON_FIELD_ERRORS
        try:
            names = _take_names(slot, slot.holder(entry))
        except ValidationError as error:
            raise ValidationError({place: error}) from None
        for name in names:
            try:
                ids.append(directory[slot.field].find(name))
            except ValidationError as error:
                faults[place].append(error)
        if ids:
            slot.holder(entry)[slot.name] = ids if isinstance(slot.field, References) else ids[0]
    if faults:
        raise ValidationError(dict(faults))


def _take_names(slot: Slot, holder: dict[str, Any]) -> list[str]:
    key = key_in_file(slot.name)
    given = holder.pop(key, None)
    is_list = isinstance(given, list) and isinstance(slot.field, References)
    names = given if is_list else [] if given is None else [given]
    # An id from another installation would happen to mean something else here.
    if slot.name in holder or not all(isinstance(name, str) for name in names):
        raise ValidationError(_("Give “%(key)s” by name."), "invalid_file", {"key": key})
    return names


def _about(entry: Entry, error: ValidationError) -> Iterator[ValidationError]:
    for field, faults in error.update_error_dict({}).items():
        where = _where(field)
        for fault in faults:
            words = {
                "name": one_line(entry["name"], 200),
                "where": where,
                "fault": fault.messages[0],
            }
            yield ValidationError(_("“%(name)s”%(where)s: %(fault)s"), fault.code, words)


def _where(field: str) -> str:
    step = ""
    if field.startswith("steps."):
        key, _dot, field = field.removeprefix("steps.").partition(".")
        step = _(", step “%(step)s”") % {"step": key}
    return step if field in ("", NON_FIELD_ERRORS) else f"{step} ({key_in_file(field)})"
