"""The recipe that begins with a form. It fits itself to the fields that the form has."""

from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.companies.team import colleagues
from firmspace.core.text import one_line
from firmspace.crm.models import Stage
from firmspace.intake.forms.fields import FormField, InputType
from firmspace.intake.models import Form
from rules.authoring.recipes.recipe import Recipe, action_step
from rules.models.rule import START
from rules.triggers.intake.form import FORM_SUBMITTED
from rules.workflows.tree import Step

KEY = "form-to-deal"
_NAMED_ALIKE = ("name", "salutation", "first_name", "last_name", "organisation", "address")


def usable_forms(company: Company) -> list[Form]:
    """The newest first. Without an address there is no contact to find."""
    forms = Form.objects.of(company).order_by("closed", "-pk")
    return [form for form in forms if form.first(InputType.EMAIL)]


@dataclass(frozen=True, slots=True)
class InquiryRecipe(Recipe):
    form: Form | None = None

    def values(self, company: Company, step: int = 0, after: int | None = None) -> dict[str, Any]:
        """For its `form`, or else the company's newest. It must have one."""
        form = self.form or usable_forms(company)[0]
        with company.locale():
            own = {"trigger_params": {"form_id": form.pk}, "params": {"steps": _steps(form)}}
        workflow = self.steps[0] | own
        return Recipe(self.title, self.summary, [workflow]).values(company)

    def with_form(self, form: Form) -> "InquiryRecipe":
        return replace(self, form=form)


def _steps(form: Form) -> list[Step]:
    stage = Stage.objects.of(form.company).filter(kind=Stage.Kind.OPEN).first()
    people = list(colleagues(form.company).values_list("pk", flat=True))
    by_hand = _("Answer the inquiry of {{ customer.name }}. No thank-you went out.")
    return [
        action_step("upsert_contact", values=_contact_from(form)),
        action_step(
            "create_deal", _("Inquiry from {{ customer.name }}"), stage_id=stage and stage.pk
        ),
        action_step("assign_owner", user_ids=people),
        *_note_from(form),
        # Its text is fixed: whoever fills in the form chooses where it goes.
        action_step(
            "send_email",
            _(
                "Hello,\n\n"
                "Thank you for your inquiry. {{ owner.name }} will get back to you soon.\n\n"
                "Kind regards\n{{ company.name }}"
            ),
            subject=_("Thank you for your inquiry"),
        )
        | {
            "on_failure": [
                action_step("create_task", by_hand, due_in_days=0) | {"key": "create_task_2"}
            ]
        },
        action_step("create_task", _("Answer the inquiry of {{ customer.name }}"), due_in_days=0)
        | {"delay": "4wh"},
    ]


def _contact_from(form: Form) -> dict[str, str]:
    fields = {field.name: field for field in form.field_list if field.name in _NAMED_ALIKE}
    typed = {"email": form.first(InputType.EMAIL), "phone": form.first(InputType.PHONE)}
    return {f"customer.{k}": _placeholder(f) for k, f in (fields | typed).items() if f}


def _note_from(form: Form) -> list[Step]:
    """The answers that the contact has no place for, or the deal's owner would not see them."""
    taken = _contact_from(form).values()
    lines = [_line_for(field) for field in form.field_list if _placeholder(field) not in taken]
    return [action_step("add_note", "\n".join(lines))] if lines else []


def _line_for(field: FormField) -> str:
    label = one_line(field.label.replace("{", "("), 60).rstrip(":. ")
    return f"{label}: {_placeholder(field)}"


def _placeholder(field: FormField) -> str:
    if field.type == InputType.CHECKBOX:
        return f"{{% if {field.path} %}}{_('yes')}{{% else %}}{_('no')}{{% endif %}}"
    return f"{{{{ {field.path}{'|date' if field.type == InputType.DATE else ''} }}}}"


INQUIRY = InquiryRecipe(
    _("Turn a form's inquiries into deals"),
    _(
        "A contact and a deal for each inquiry, given to your team in turn. "
        "A thank-you by e-mail, and a task after 4 working hours."
    ),
    [{"trigger": FORM_SUBMITTED.name, "action": START}],
)
