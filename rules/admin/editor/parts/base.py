from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.web.admin import RecordAdminForm
from rules.admin.editor import params
from rules.admin.editor.rows.conditions import ConditionsField, Offer, offers
from rules.triggers import TRIGGER_PARAMS

# The fields of the sentence, which has no room for labels or for errors beside them.
IN_SENTENCE = (
    "trigger",
    *(
        name
        for trigger in TRIGGER_PARAMS
        for parameter, name in params.field_names(trigger).items()
        if not isinstance(TRIGGER_PARAMS[trigger].base_fields[parameter], forms.BooleanField)
    ),
    *("event_type", "stage", "delay", "delay_amount", "delay_unit", "action"),
)


class ConditionsForm(RecordAdminForm):
    """Every other part builds on this one, and adds to `adapt_fields`, `clean` and `values`."""

    conditions = ConditionsField(label=_("Conditions"), required=False)

    def adapt_fields(self) -> None:
        self.fields["conditions"].widget.offers = self.offers()
        for name in self.in_sentence():
            self.fields[name].widget.attrs["aria-label"] = self.fields[name].label

    def triggers(self) -> list[str]:
        """Those whose placeholders the form may come to need."""
        raise NotImplementedError

    def offers(self) -> list[Offer]:
        return offers(self.request.company, self.triggers())

    def in_sentence(self) -> list[str]:
        return [name for name in IN_SENTENCE if name in self.fields]

    def sentence_errors(self) -> list[str]:
        names = self.in_sentence()
        return [f"{self[name].label}: {error}" for name in names for error in self[name].errors]

    def offer(self, name: str, choices: Sequence[tuple[Any, Any]]) -> None:
        self.fields[name].choices = choices  # type: ignore[attr-defined]

    def require(self, name: str, message: str) -> None:
        if name not in self.errors:
            self.add_error(name, forms.ValidationError(message, "required"))

    def ignore_parameters_of(self, owners: set[str]) -> None:
        """Their fields are hidden."""
        for owner in owners:
            for name in params.field_names(owner).values():
                self.errors.pop(name, None)

    def field_for(self, name: str) -> str:
        group, _dot, parameter = name.partition(".")
        owner = {"params": "action", "trigger_params": "trigger"}.get(group, "")
        return params.field_name(self[owner].value(), parameter) if owner in self.fields else name
