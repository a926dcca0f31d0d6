from functools import cached_property
from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy as _, pgettext

from firmspace.events.catalogue import CUSTOM, CUSTOM_NAME
from rules.admin.editor import params, watching
from rules.admin.editor.parts.base import ConditionsForm
from rules.admin.editor.timetable import days_offered
from rules.authoring.references import stage_names
from rules.triggers import INTAKE, TRIGGER_PARAMS, TRIGGERS, trigger_named
from rules.triggers.chains import Chains
from rules.triggers.dates.date_reached import DATE_REACHED
from rules.triggers.intake.sources import likes_of_sources

OTHER_EVENT = f"{CUSTOM}_"  # has the placeholders of any custom trigger, until its type is typed


class TriggerForm(ConditionsForm):
    trigger = forms.ChoiceField(label=_("Trigger"))
    event_type = forms.RegexField(
        rf"\A{CUSTOM_NAME}\Z",
        label=_("Type of the event"),
        required=False,
        strip=True,
        help_text=_("Texts and conditions can use the event's data as data.KEY."),
    )
    stage = forms.TypedChoiceField(label=_("Stage"), required=False, coerce=int, empty_value=None)

    def adapt_fields(self) -> None:
        rule, fields, company = self.instance, self.fields, self.request.company
        fields.update(params.param_fields(company, rule, TRIGGER_PARAMS))
        offered = [(name, each.phrase) for name, each in TRIGGERS.items() if self.takes(name)]
        self.offer("trigger", [*offered, (OTHER_EVENT, gettext("another system reports an event"))])
        self.offer("stage", [("", pgettext("stage", "any")), *stage_names(company).items()])
        if rule.trigger:
            phrase = str(trigger_named(rule.trigger).phrase)
            params.keep_choice(fields["trigger"], rule.trigger, phrase)
            params.keep_choice(fields["stage"], rule.stage_id, gettext("(a deleted stage)"))
        date = params.field_name(DATE_REACHED.name, "field")  # a recipe's need not be defined yet
        params.keep_choice(fields[date], self.initial.get(date), self.initial.get(date, ""))
        offset = fields[params.field_name(DATE_REACHED.name, "offset_days")]
        offset.widget = params.DayOffset(offset.widget.attrs)
        fields["event_type"].widget.attrs["placeholder"] = "order.shipped"
        watching.show_numbers(self)
        super().adapt_fields()

    def takes(self, trigger: str) -> bool:
        return True

    def triggers(self) -> list[str]:
        chosen_from = [name for name, _phrase in self.fields["trigger"].choices]  # type: ignore[attr-defined]
        of_sources = (like for likes in self.likes_of_sources.values() for like in likes.values())
        return [*chosen_from, *of_sources]

    @cached_property
    def likes_of_sources(self) -> dict[str, dict[int, str]]:
        return likes_of_sources(self.request.company)

    def trigger_parameters(self) -> dict[str, dict[str, forms.BoundField]]:
        """By trigger, and then by parameter."""
        names = {trigger: params.field_names(trigger).items() for trigger in TRIGGER_PARAMS}
        return {trigger: {key: self[name] for key, name in own} for trigger, own in names.items()}

    def deal_triggers(self) -> list[str]:
        return [name for name in self.triggers() if "deal" in trigger_named(name).groups]

    def triggers_tried_on_a_deal(self) -> list[str]:
        return [name for name in self.triggers() if trigger_named(name).name not in INTAKE]

    def days_offered(self) -> dict[str, list[tuple[int, Any, bool]]]:
        return days_offered(self)

    def likeness(self) -> dict[str, Any]:
        return params.likeness(self, Chains(self.request.company.pk))

    def clean(self) -> None:
        typed = self.cleaned_data
        self.ignore_parameters_of(TRIGGER_PARAMS.keys() - {typed.get("trigger")})
        if typed.get("trigger") != OTHER_EVENT:
            self.errors.pop("event_type", None)
        elif typed.get("event_type"):
            typed["trigger"] = CUSTOM + typed["event_type"]
        else:
            self.require("event_type", gettext("Say which type of event it is."))
        watching.read_numbers(self)
        super().clean()

    def values(self) -> dict[str, Any]:
        values = super().values()
        if "stage" in values:
            values["stage_id"] = values.pop("stage")
        trigger = params.typed_trigger(self)
        own = params.field_names(trigger["trigger"]).values()
        if "trigger" in values or any(name in self.changed_data for name in own):
            values |= {name: trigger[name] for name in ("trigger", "trigger_params")}
        return values
