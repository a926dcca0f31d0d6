from collections.abc import Mapping, Sequence

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.text import one_line
from firmspace.events import catalogue
from firmspace.intake.forms.fields import FormField, InputType
from firmspace.intake.models import Form
from rules.actions.params import Params, Reference
from rules.language.fields import Field
from rules.triggers.intake.base import IntakeTrigger

_KINDS: dict[str, str] = {
    InputType.NUMBER: "number",
    InputType.DATE: "date",
    InputType.CHOICE: "choice",
    InputType.CHECKBOX: "boolean",
}


class FormParams(Params):
    form_id = Reference(Form.objects.of, "unknown_form", label=_("Form"))


class FormSubmitted(IntakeTrigger):
    params = FormParams
    parameter = "form_id"

    def in_words_of(self, name: str | None) -> str:
        if name is None:
            return str(self.phrase)
        return gettext("the form “%(form)s” is sent in") % {"form": name}

    def fields_by_source(self, company: Company) -> Mapping[int, Sequence[Field]]:
        return {form.pk: list(map(_as_field, form.field_list)) for form in Form.objects.of(company)}


def _as_field(field: FormField) -> Field:
    label = gettext("Answer “%(label)s”") % {"label": one_line(field.label, 40)}
    return Field(field.path, label, _KINDS.get(field.type, "text"), field.choices)


FORM_SUBMITTED = FormSubmitted.of(catalogue.FORM_SUBMITTED)
