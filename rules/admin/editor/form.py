from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.crm.models import Deal, Task
from firmspace.web.admin import site
from firmspace.web.admin.scoped import Autocomplete
from rules.admin.editor import params
from rules.admin.editor.parts import ActionForm, DelayForm, TriggerForm
from rules.models import Rule
from rules.triggers.chains import text_trigger

# What the parts' fields and the trials need on a page.
_SHEETS = ("editor/rule", "trial", "editor/values", "field-rows")
STYLES = {"all": [f"admin-site/{name}.css" for name in _SHEETS]}
SCRIPTS = [
    "admin/js/jquery.init.js",
    *(f"admin-site/{name}.js" for name in ("editor/fields", "rows")),
    *(f"admin-site/editor/{name}.js" for name in ("conditions", "values", "items")),
    "js/products.js",
    *(f"admin-site/{name}.js" for name in ("form-fields", "editor/preview", "editor/trial")),
]


def deal_chooser(company: Company) -> forms.ModelChoiceField:
    """For the deal on which something is tried."""
    deals, widget = Deal.objects.of(company), Autocomplete(Task._meta.get_field("deal"), site)
    return forms.ModelChoiceField(
        deals, label=_("On the deal"), widget=widget, initial=deals.last(), required=False
    )


class RuleForm(TriggerForm, DelayForm, ActionForm):
    class Media:
        css = STYLES
        js = [*SCRIPTS, "admin-site/editor/rule.js"]

    def adapt_fields(self) -> None:
        super().adapt_fields()
        self.fields["frequency"].required = self.fields["rollout"].required = False
        self.fields["preview_deal"] = deal_chooser(self.request.company)

    def data_trigger(self) -> str:
        return text_trigger(Rule(company=self.request.company, **params.typed_trigger(self)))

    def decisive(self) -> list[str]:
        own = params.field_names(self.cleaned_data["trigger"]).values()
        return ["trigger", *own, *super().decisive()]

    def clean_frequency(self) -> str:
        return str(self.cleaned_data["frequency"] or self.instance.frequency)

    def clean_rollout(self) -> int:
        percent: int | None = self.cleaned_data["rollout"]
        return self.instance.rollout if percent is None else percent

    def clean(self) -> None:
        self.errors.pop("preview_deal", None)
        super().clean()
