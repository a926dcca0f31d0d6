from django import forms
from django.utils.translation import gettext, gettext_lazy as _, pgettext_lazy

from rules.admin.editor import params
from rules.admin.editor.parts.base import ConditionsForm
from rules.language.delays import TIERS, Delay

OTHER_DELAY = "other"


class DelayForm(ConditionsForm):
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
    tiers: tuple[str, ...] = TIERS

    def adapt_fields(self) -> None:
        tiers = [(tier, str(Delay.parse(tier))) for tier in self.tiers]
        self.offer("delay", [*tiers, (OTHER_DELAY, gettext("after…"))])
        stored = self.instance.delay
        params.keep_choice(self.fields["delay"], stored, str(Delay.parse(stored)))
        super().adapt_fields()

    def clean(self) -> None:
        typed = self.cleaned_data
        if typed.get("delay") != OTHER_DELAY:
            self.errors.pop("delay_amount", None)
        elif typed.get("delay_amount") and typed.get("delay_unit"):
            typed["delay"] = f"{typed['delay_amount']}{typed['delay_unit']}"
        else:
            self.require("delay_amount", gettext("Say how long the rule waits."))
        super().clean()
