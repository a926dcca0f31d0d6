from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy as _, pgettext, pgettext_lazy

from firmspace.crm.models import Deal, Task
from firmspace.events.catalogue import CUSTOM, CUSTOM_NAME
from firmspace.web.admin import RecordAdminForm, site
from firmspace.web.admin.scoped import Autocomplete
from rules.actions import ACTIONS
from rules.actions.params import MessageField
from rules.admin.editor import params, watching
from rules.admin.editor.conditions import ConditionsField, offers
from rules.admin.editor.timetable import days_offered
from rules.authoring.proofreading import typos
from rules.authoring.references import stage_names
from rules.language.delays import TIERS, Delay
from rules.models import Rule
from rules.triggers import TRIGGER_PARAMS, TRIGGERS, trigger_named
from rules.triggers.chains import text_trigger
from rules.triggers.date_reached import DATE_REACHED

OTHER_DELAY = "other"
OTHER_EVENT = f"{CUSTOM}_"  # has the placeholders of any custom trigger, until its type is typed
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


class RuleForm(RecordAdminForm):
    trigger = forms.ChoiceField(label=_("Trigger"))
    event_type = forms.RegexField(
        rf"\A{CUSTOM_NAME}\Z",
        label=_("Type of the event"),
        required=False,
        strip=True,
        help_text=_("Texts and conditions can use the event's data as data.KEY."),
    )
    stage = forms.TypedChoiceField(label=_("Stage"), required=False, coerce=int, empty_value=None)
    delay = forms.ChoiceField(label=_("Delay"))
    delay_amount = forms.IntegerField(label=_("How long after"), required=False, min_value=1)
    delay_unit = forms.ChoiceField(
        label=_("Unit of time"),
        required=False,
        initial="d",
        choices=[
            ("m", _("minutes")),
            ("h", _("hours")),
            ("d", pgettext_lazy("after", "days")),
            ("wh", _("working hours")),
            ("wd", pgettext_lazy("after", "working days")),
        ],
    )
    conditions = ConditionsField(label=_("Conditions"), required=False)
    action = forms.ChoiceField(label=_("Action"))
    message = MessageField(label=_("Message"), required=False, widget=forms.Textarea)
    preview_deal: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label=_("On the deal"), widget=Autocomplete(Task._meta.get_field("deal"), site)
    )

    class Media:
        css = {"all": ["admin-site/rule.css", "admin-site/trial.css", "admin-site/values.css"]}
        js = [
            "admin/js/jquery.init.js",
            "admin-site/conditions.js",
            "admin-site/values.js",
            "admin-site/rule.js",
            "admin-site/trial.js",
        ]

    def adapt_fields(self) -> None:
        self.fields["message"].widget.attrs |= {"rows": 5, "data-takes-placeholders": True}
        self.fields.update(params.param_fields(self.request.company, self.instance))
        self._word_the_sentence()
        watching.show_numbers(self)
        rows: Any = self.fields["conditions"].widget
        rows.offers = offers(self.request.company, [n for n, _p in self.fields["trigger"].choices])  # type: ignore[attr-defined]
        self.fields["frequency"].required = self.fields["rollout"].required = False
        deals = Deal.objects.of(self.request.company)
        chooser: Any = self.fields["preview_deal"]
        chooser.queryset, chooser.initial, chooser.required = deals, deals.last(), False

    def _word_the_sentence(self) -> None:
        rule, fields = self.instance, self.fields
        choices: dict[str, list[tuple[Any, Any]]] = {
            "trigger": [
                *((name, trigger.phrase) for name, trigger in TRIGGERS.items()),
                (OTHER_EVENT, gettext("another system reports an event")),
            ],
            "stage": [("", pgettext("stage", "any")), *stage_names(self.request.company).items()],
            "delay": [
                *((tier, str(Delay.parse(tier))) for tier in TIERS),
                (OTHER_DELAY, gettext("after…")),
            ],
            "action": [(name, action.phrase) for name, action in ACTIONS.items()],
        }
        for name, offered in choices.items():
            fields[name].choices = offered  # type: ignore[attr-defined]
        date = params.field_name(DATE_REACHED.name, "field")  # a recipe's need not be defined yet
        params.keep_choice(fields[date], self.initial.get(date), self.initial.get(date, ""))
        offset = fields[params.field_name(DATE_REACHED.name, "offset_days")]
        offset.widget = params.DayOffset(offset.widget.attrs)
        fields["event_type"].widget.attrs["placeholder"] = "order.shipped"
        for name in IN_SENTENCE:
            fields[name].widget.attrs["aria-label"] = fields[name].label
        if rule.pk:
            phrase = str(trigger_named(rule.trigger).phrase)
            params.keep_choice(fields["trigger"], rule.trigger, phrase)
            params.keep_choice(fields["stage"], rule.stage_id, gettext("(a deleted stage)"))
            params.keep_choice(fields["delay"], rule.delay, str(Delay.parse(rule.delay)))

    def clean_frequency(self) -> str:
        return str(self.cleaned_data["frequency"] or self.instance.frequency)

    def clean_rollout(self) -> int:
        percent: int | None = self.cleaned_data["rollout"]
        return self.instance.rollout if percent is None else percent

    def sentence_errors(self) -> list[str]:
        return [f"{self[n].label}: {error}" for n in IN_SENTENCE for error in self[n].errors]

    def parameters(self) -> dict[str, list[forms.BoundField]]:
        """By action."""
        return {a: [self[name] for name in params.field_names(a).values()] for a in ACTIONS}

    def writing_actions(self) -> list[str]:
        """Those with a text that a placeholder can be put into."""
        return [
            n for n, a in ACTIONS.items() if a.message_label or "values" in a.params.base_fields
        ]

    def trigger_parameters(self) -> dict[str, dict[str, forms.BoundField]]:
        """By trigger, and then by parameter."""
        names = {trigger: params.field_names(trigger).items() for trigger in TRIGGER_PARAMS}
        return {trigger: {key: self[name] for key, name in own} for trigger, own in names.items()}

    def days_offered(self) -> dict[str, list[tuple[int, Any, bool]]]:
        return days_offered(self)

    def texts(self) -> dict[str, str]:
        """By field, the chosen action's texts that take placeholders."""
        action = self.cleaned_data["action"]
        names = [params.field_name(action, name) for name in params.text_parameters(action)]
        names += ["message"] if ACTIONS[action].message_label else []
        return {name: self.cleaned_data.get(name, "") for name in names}

    def data_trigger(self) -> str:
        """The trigger whose placeholders the rule's texts would have."""
        return text_trigger(Rule(company=self.request.company, **params.typed_trigger(self)))

    def clean(self) -> None:
        self._ignore_hidden_fields()
        self._read_other_delay()
        self._read_other_event()
        watching.read_numbers(self)
        if not {"trigger", "action"} <= self.cleaned_data.keys():
            return
        decisive = ["trigger", "action", *params.field_names(self.cleaned_data["trigger"]).values()]
        for name, text in self.texts().items():
            # A text that nobody touched must not keep a rule from being switched off.
            is_new = not self.instance.pk or {name, *decisive} & set(self.changed_data)
            if is_new and (found := typos(text, self.data_trigger())):
                self.add_error(name, forms.ValidationError(found))

    def _read_other_delay(self) -> None:
        typed = self.cleaned_data
        if typed.get("delay") != OTHER_DELAY:
            self.errors.pop("delay_amount", None)
        elif typed.get("delay_amount") and typed.get("delay_unit"):
            typed["delay"] = f"{typed['delay_amount']}{typed['delay_unit']}"
        elif "delay_amount" not in self.errors:
            error = forms.ValidationError(gettext("Say how long the rule waits."), "required")
            self.add_error("delay_amount", error)

    def _read_other_event(self) -> None:
        typed = self.cleaned_data
        if typed.get("trigger") != OTHER_EVENT:
            self.errors.pop("event_type", None)
        elif typed.get("event_type"):
            typed["trigger"] = CUSTOM + typed["event_type"]
        elif "event_type" not in self.errors:
            error = forms.ValidationError(gettext("Say which type of event it is."), "required")
            self.add_error("event_type", error)

    def _ignore_hidden_fields(self) -> None:
        chosen = self.cleaned_data.get("action")
        others = params.declared().keys() - {chosen, self.cleaned_data.get("trigger")}
        hidden = [name for other in others for name in params.field_names(other).values()]
        if chosen and not ACTIONS[chosen].message_label:
            hidden.append("message")
            self.cleaned_data["message"] = ""
        for name in [*hidden, "preview_deal"]:
            self.errors.pop(name, None)

    def values(self) -> dict[str, Any]:
        values, rule, action = super().values(), self.instance, self.cleaned_data["action"]
        if "stage" in values:
            values["stage_id"] = values.pop("stage")
        trigger = params.typed_trigger(self)
        own = params.field_names(trigger["trigger"]).values()
        if "trigger" in values or any(name in self.changed_data for name in own):
            values |= {name: trigger[name] for name in ("trigger", "trigger_params")}
        fields = params.field_names(action)
        touched = {key: self.typed(f) for key, f in fields.items() if f in self.changed_data}
        if "action" in values or (touched and action != rule.action):
            shown = {key: self.typed(field) for key, field in fields.items()}
            values |= {"action": action, "params": shown, "message": self.typed("message")}
        elif touched:
            values["params"] = rule.params | touched
        if not ACTIONS[action].causes and values.keys() & {"action", "announce"}:
            values["announce"] = False  # its box is hidden
        return values

    def field_for(self, name: str) -> str:
        group, _dot, parameter = name.partition(".")
        owner = {"params": "action", "trigger_params": "trigger"}.get(group)
        return params.field_name(self.data[owner], parameter) if owner else name
