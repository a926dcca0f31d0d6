"""The form of each kind of card. It reads from a draft, and writes back what was touched."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import Truncator
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.team import colleagues
from firmspace.web.admin import RecordAdminForm
from rules.actions.documents.create import CreateDocument
from rules.actions.params import Params
from rules.admin.editor.palette import Chip
from rules.admin.editor.params import field_name
from rules.admin.editor.parts import ActionForm, ConditionsForm, DelayForm, TriggerForm
from rules.admin.editor.rows.conditions import Offer
from rules.admin.workflow.draft import SETTINGS, EditorDraft
from rules.authoring import samples
from rules.language.conditions import validate_conditions
from rules.language.delays import TIERS, validate_delay
from rules.language.fields import Field
from rules.language.placeholders import OUTPUTS, Placeholder
from rules.models import Rule
from rules.models.rule import BRANCH, WAIT
from rules.triggers import TRIGGER_PARAMS, can_be_awaited
from rules.triggers.chains import data_trigger
from rules.workflows.steps import outputs_for, row_values, trigger_of
from rules.workflows.tree import ACTION, ELSE, THEN, WAIT_PARTS, Placed, numbered
from rules.workflows.wording import Wording, branch_label


class CardForm(RecordAdminForm):
    template: str
    is_new = False
    workflow_id: int | None = None  # once it has been saved

    def __init__(self, request: Any, draft: EditorDraft, data: Any) -> None:
        self.request, self.draft = request, draft
        self.workflow = draft.as_rule(request.company)
        super().__init__(data, instance=self.subject())

    def subject(self) -> Rule:
        """What the card shows, as a rule."""
        return self.workflow

    def check(self) -> None:
        """Only what could not be put into words. The service checks the draft as a whole."""
        values, errors = self.values(), {}
        for name, validate in ("conditions", validate_conditions), ("delay", validate_delay):
            try:
                if name in values:
                    validate(values[name])
            except ValidationError as error:
                errors[name] = error.error_list
        if "trigger" in values:
            declared = TRIGGER_PARAMS.get(values["trigger"], Params)
            found = declared(self.request.company, values["trigger_params"]).errors.as_data()
            errors |= {f"trigger_params.{name}": each for name, each in found.items()}
        if errors:
            raise ValidationError(errors)

    def write(self) -> None:
        self.draft.values |= self.values()


class StartForm(CardForm, TriggerForm):
    template = "start"

    class Meta:
        model = Rule
        fields = ["trigger", "stage", "conditions"]


class ExitForm(CardForm, ConditionsForm):
    template = "exit"

    class Meta:
        model = Rule
        fields = ["conditions"]

    def subject(self) -> Rule:
        return self.workflow.exit_rule()

    def triggers(self) -> list[str]:
        return [data_trigger(self.workflow)]

    def write(self) -> None:
        if "conditions" in (values := self.values()):
            _put(self.draft.values["params"], {"exit_when": values["conditions"]})


class SettingsForm(CardForm):
    template = "settings"

    class Meta:
        model = Rule
        fields = [name.removesuffix("_id") for name in SETTINGS]

    def adapt_fields(self) -> None:
        self.fields["owner"].queryset = colleagues(self.request.company)  # type: ignore[attr-defined]

    def values(self) -> dict[str, Any]:
        values = super().values()
        if "owner" in values:
            values["owner_id"] = getattr(values.pop("owner"), "pk", None)
        return values


class StepForm(CardForm, DelayForm):
    label = forms.CharField(
        label=_("Name of the step"),
        required=False,
        max_length=80,
        help_text=_("Optional. The journal, the inbox and a deal's page call the step by it."),
    )
    columns: dict[str, str] = {}  # by part of the step, the field that has another name

    def __init__(self, request: Any, draft: EditorDraft, data: Any, placed: Placed) -> None:
        self.placed = placed
        super().__init__(request, draft, data)
        self.initial["label"] = placed.step.get("name", "")

    def subject(self) -> Rule:
        values = row_values(self.workflow, self.placed, data_trigger(self.workflow))
        return Rule(company=self.request.company, **values)

    def parts(self) -> dict[str, Any]:
        """What was touched, by the names that a step has for it."""
        names = {column: part for part, column in self.columns.items()}
        values = self.values() | {"name": self.cleaned_data["label"]}
        return {names.get(column, column): value for column, value in values.items()}

    def write(self) -> None:
        _put(self.placed.step, self.parts())
        if self.placed.step.get("delay") == "now":
            del self.placed.step["delay"]

    def field_for(self, name: str) -> str:
        name, own = name.removeprefix(f"{WAIT}."), {"name": "label", "stage_id": "stage"}
        return super().field_for((own | self.columns).get(name, name))


class SeeingForm(StepForm):
    """Of a step that has the run's records, and the outputs of the steps before it."""

    def data_trigger(self) -> str:
        return trigger_of(self.workflow, self.placed)

    def triggers(self) -> list[str]:
        return [self.data_trigger()]

    def offers(self) -> list[Offer]:
        filled = [offer for offer in super().offers() if offer.triggers]
        return [*filled, *(Offer(output, self.triggers()) for output in self.outputs())]

    @cached_property
    def _known_outputs(self) -> list[Placeholder]:
        """A declared one keeps its label. If a sample shows parts of it, those take its place."""
        sampled = list(samples.fields_of_steps(self.request.company, self.placed.before))
        declared = {
            each.path: each
            for each in outputs_for(self.placed)
            if not any(part.path.startswith(f"{each.path}.") for part in sampled)
        }
        return [*declared.values(), *(f for f in sampled if f.path not in declared)]

    def outputs(self) -> Iterator[Field]:
        wording = Wording(self.request.company)
        numbers = numbered(self.draft.steps)
        steps = {step["key"]: step for step in self.placed.before}
        for output in self._known_outputs:
            _group, key, name = output.path.split(".", 2)
            title = f"{numbers[key]}. {Truncator(wording.title(steps[key])).chars(24)}"
            if name == "branch":
                names = tuple(branch_label(steps[key], branch) for branch in (THEN, ELSE))
                label = gettext("Branch taken")
                yield Field(output.path, f"{title} › {label}", "", (THEN, ELSE), names)
            else:
                label = f"{title} › {str(output.label).removeprefix(f'{OUTPUTS}.{key}.')}"
                typed = output if isinstance(output, Field) else Field(output.path, label)
                yield replace(typed, label=label)


class ActingForm(SeeingForm, ActionForm):
    template = "action"
    review = forms.BooleanField(label=_("Ask for approval first"), required=False)

    class Meta:
        model = Rule
        fields = ["delay", "action", "message", "conditions", "announce"]

    def adapt_fields(self) -> None:
        super().adapt_fields()
        self.initial["review"] = self.placed.step.get("review", False)
        source: Any = self.fields[field_name(CreateDocument.name, "lines_from")]
        lists = set(self._lists_of_products())
        for output in self.outputs():
            # A list in the sample of a reply shows by its first item.
            if (path := output.path.removesuffix(".0.code")) in lists or path != output.path:
                source.offer(path, str(output.label).removesuffix(".0.code"))

    def _lists_of_products(self) -> Iterator[str]:
        for step in self.placed.before:
            for field in step.get("params", {}).get("fields", ()):
                if field.get("type") == "products":
                    yield f"{OUTPUTS}.{step['key']}.{field['name']}"

    def as_saved(self) -> Rule | None:
        steps = Rule.objects.of(self.request.company).filter(archived_at=None)
        return steps.filter(workflow=self.workflow_id or 0, step_key=self.placed.key).first()

    def palette(self) -> list[Chip]:
        """The outputs come first, but for the branches taken, which few texts want."""
        outputs = [Chip.of(each, self.triggers()) for each in self.outputs()]
        return sorted(
            [*outputs, *super().palette()], key=lambda c: c.expression.endswith(".branch")
        )

    def parts(self) -> dict[str, Any]:
        parts = super().parts() | {"review": self.cleaned_data["review"]}
        if "params" in parts:
            parts["params"] = _put({}, parts["params"])
        return parts


class BranchForm(SeeingForm):
    template = "branch"
    columns = {BRANCH: "conditions"}

    class Meta:
        model = Rule
        fields = ["delay", "conditions"]

    def write(self) -> None:
        super().write()
        self.placed.step.setdefault(BRANCH, [])  # it tells the kind of step


class WaitForm(StepForm, TriggerForm):
    template = "wait"
    tiers = TIERS[1:]
    columns = {"timeout": "delay"}

    class Meta:
        model = Rule
        fields = ["trigger", "stage", "conditions", "delay"]

    def takes(self, trigger: str) -> bool:
        return can_be_awaited(trigger)

    def parts(self) -> dict[str, Any]:
        parts = super().parts()
        awaited = {name: parts.pop(name) for name in WAIT_PARTS if name in parts}
        return parts | {WAIT: _put(dict(self.placed.step[WAIT]), awaited)}


STEP_FORMS: dict[str, type[StepForm]] = {ACTION: ActingForm, BRANCH: BranchForm, WAIT: WaitForm}


def _put(holder: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what is empty, as the service does."""
    for name, value in values.items():
        if value is False or value in forms.Field.empty_values:
            holder.pop(name, None)
        else:
            holder[name] = value
    return holder
