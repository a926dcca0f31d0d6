"""The stages, people, connections and rules that a rule or its steps name, by id and by name."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any
from unicodedata import normalize

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _, gettext_lazy

from firmspace.companies.models import Company, Member, User
from firmspace.crm.models import Stage
from firmspace.events.models import Change
from firmspace.events.snapshots import snapshot
from firmspace.webhooks.models import Endpoint
from rules.actions import ACTIONS
from rules.actions.params import Params, Reference, References
from rules.actions.writing.param import ValuesField, paths_read
from rules.language.conditions import fields_in
from rules.language.syntax import paths_in
from rules.models import Rule
from rules.models.rule import START, WAIT
from rules.triggers import TRIGGER_PARAMS
from rules.triggers.dates.date_reached import WatchedDate
from rules.triggers.records.changed_params import WatchedField
from rules.workflows.tree import walk
from rules.workflows.wording import Wording

STAGE = Reference(Stage.objects.of, "unknown_stage", label=gettext_lazy("Stage"))


@dataclass(frozen=True, slots=True)
class Slot:
    """A place in a rule's values that holds an id, or a list of them."""

    group: str  # "params", "trigger_params", or empty for the rule itself
    name: str
    field: Reference | References
    step: str = ""  # its key, if the place is in a step of a workflow

    def holder(self, values: Any) -> Any:
        part = parts(values)[self.step]
        return part.get(self.group, {}) if self.group else part

    def ids(self, values: Mapping[str, Any]) -> list[int]:
        found = self.holder(values).get(self.name) or []
        return found if isinstance(found, list) else [found]


def parts(values: Any) -> dict[str, Any]:
    """A rule's values, and by key those of its steps, which have the same names. Not copies."""
    steps = walk(values["params"]["steps"]) if values["action"] == START else ()
    return {"": values} | {each.key: each.step.get(WAIT, each.step) for each in steps}


def declared(values: Mapping[str, Any]) -> dict[str, type[Params]]:
    """By group, the parameters of the trigger and the action in one of the `parts`."""
    action = ACTIONS.get(values.get("action", ""))
    return {
        "trigger_params": TRIGGER_PARAMS.get(values.get("trigger", ""), Params),
        "params": action.params if action else Params,
    }


def paths_named(values: Mapping[str, Any]) -> Iterator[str]:
    """The placeholders and fields that one of the `parts` reads, watches or writes."""
    yield from fields_in(values.get("conditions", []))
    yield from paths_in(values.get("message", ""))
    for group, form in declared(values).items():
        for text in form.texts_in(values.get(group, {})).values():
            yield from paths_in(text)
        for name, value in values.get(group, {}).items():
            if isinstance(form.base_fields.get(name), WatchedDate | WatchedField):
                yield value
            elif isinstance(form.base_fields.get(name), ValuesField):
                yield from (*value, *paths_read(value))


def slots(values: Mapping[str, Any]) -> Iterator[Slot]:
    for step, part in parts(values).items():
        if "trigger" in part:
            yield Slot("", "stage_id", STAGE, step)
        for group, form in declared(part).items():
            for name, field in form.base_fields.items():
                if isinstance(field, Reference | References):
                    yield Slot(group, name, field, step)


def folded(name: str) -> str:
    """Names are compared as a person reads them."""
    return " ".join(normalize("NFC", name).casefold().split())


def stage_names(company: Company) -> dict[int, str]:
    """By id. With several pipelines, each name says which it is in."""
    stages = Stage.objects.of(company).select_related("pipeline")
    several = len({stage.pipeline_id for stage in stages}) > 1
    return {s.pk: _with_pipeline(s) if several else s.name for s in stages}


def _with_pipeline(stage: Stage) -> str:
    return f"{stage.name} ({stage.pipeline})"


class Names:
    """The rows that one kind of reference can choose from."""

    def __init__(self, company: Company, rows: Any) -> None:
        self.company, self.model = company, rows.model
        rows = rows.select_related("pipeline") if self.model is Stage else rows
        self.rows = {row.pk: row for row in rows}
        self._shown = stage_names(company) if self.model is Stage else self.rows

    def shown(self, pk: int) -> str:
        return str(self._shown.get(pk) or self._former.get(pk) or _("(no longer available)"))

    def portable(self, pk: int) -> str:
        """The name that goes into a file."""
        row = self.rows.get(pk)
        if isinstance(row, User):
            return row.email
        if isinstance(row, Endpoint) and not row.name:
            # It is shown as its host, and some services put the token there.
            return f"unnamed-{sha256(str(row).encode()).hexdigest()[:8]}"
        return self.shown(pk)

    def find(self, name: str) -> int:
        found = self._by_name.get(folded(name), set())
        words = {"kind": self.model._meta.verbose_name, "name": name}
        if not found:
            raise ValidationError(_("Missing here: the %(kind)s “%(name)s”."), "missing", words)
        if len(found) > 1:
            message = _("“%(name)s” could be any of: %(names)s. Say which, or rename one.")
            names = ", ".join(map(self.portable, sorted(found)))
            raise ValidationError(message, "ambiguous", words | {"names": names})
        return next(iter(found))

    @cached_property
    def _by_name(self) -> Mapping[str, set[int]]:
        found = defaultdict(set)
        for pk, row in self.rows.items():
            full = _with_pipeline(row) if isinstance(row, Stage) else self.portable(pk)
            for name in (str(row), full):
                found[folded(name)].add(pk)
        return found

    @cached_property
    def _former(self) -> Mapping[int, Any]:
        """What the rows that are gone were called, for as long as anything remembers."""
        if self.model is User:
            members = Member.objects.of(self.company).select_related("user")
            return {member.user_id: member.user for member in members}
        if self.model is Rule:
            return dict(Rule.objects.of(self.company).values_list("pk", "name"))
        deletions = Change.objects.of(self.company).filter(
            record_type=self.model._meta.model_name, kind=Change.Kind.DELETED
        )
        last_seen = deletions.values_list("record_id", "before")
        return {pk: values.get("name") or values.get("address") for pk, values in last_seen}


class Directory:
    """Reads each kind of row once, when it is first asked for."""

    def __init__(self, company: Company) -> None:
        self.company, self.wording = company, Wording(company)
        self._names: dict[Callable[..., Any], Names] = {}

    def __getitem__(self, field: Reference | References) -> Names:
        if field.rows not in self._names:
            self._names[field.rows] = Names(self.company, field.rows(self.company))
        return self._names[field.rows]

    def gone(self, rule: Rule) -> Iterator[tuple[Slot, str]]:
        """What the rule names and the company no longer has, each with a sentence."""
        values, message = snapshot(rule), _("No longer there: the %(kind)s “%(name)s”.")
        for slot in slots(values):
            for pk in slot.ids(values):
                if pk not in (names := self[slot.field]).rows:
                    kind = names.model._meta.verbose_name
                    yield slot, message % {"kind": kind, "name": names.shown(pk)}
