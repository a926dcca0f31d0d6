"""The warnings for a rule or step that has a form's answers."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from firmspace.intake.forms.fields import InputType
from firmspace.intake.models import Form
from rules.actions.outside.mail import recipients
from rules.actions.outside.send_email import SendEmail
from rules.authoring.cautioning.caution import Caution
from rules.authoring.references import paths_named
from rules.language.conditions import fields_in
from rules.language.syntax import paths_in
from rules.models import Mode, Rule
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger
from rules.triggers.intake.form import FormSubmitted

# With these types a visitor only picks from what the company offers.
_PICKED = (InputType.CHOICE, InputType.CHECKBOX, InputType.DATE)
# Any other placeholder may have been filled from the form by an earlier step.
_OURS = ("company.", "constants.", "owner.", "stage.", "deal.url")


def form_id_of(rule: Rule) -> int | None:
    """Of the form whose answers are the rule's `data`."""
    trigger = trigger_named(data_trigger(rule).partition("+")[0])
    return trigger.source_id if isinstance(trigger, FormSubmitted) else None


def found(rule: Rule) -> Iterator[Caution]:
    form_id = form_id_of(rule)
    if not (form_id and (form := Form.objects.of(rule.company_id).filter(pk=form_id).first())):
        return
    asked = {field.path for field in form.field_list}
    for path in sorted({*paths_named(vars(rule)), *fields_in(rule.exit_when)} - asked):
        if path.startswith("data."):
            message = _("The form “%(form)s” has no field for “%(path)s”, which stays empty.")
            yield Caution("unknown_placeholder", message % {"form": form, "path": path})
    if _mails_strangers(rule, form) and (typed := _typed_by_visitors(rule, form)):
        message = _(
            "Anyone can enter a stranger's address in “%(form)s”, and this e-mail would bring "
            "them that visitor's words: %(paths)s. Use a fixed text, ask for approval, "
            "or write only to an address that the form has had confirmed."
        )
        yield Caution("visitors_text", message % {"form": form, "paths": ", ".join(typed)})


def _mails_strangers(rule: Rule, form: Form) -> bool:
    if rule.action != SendEmail.name or rule.mode == Mode.REVIEW:
        return False
    chosen = {
        path
        for entry in recipients.all_entries(rule.params)
        for path in (["customer.email"] if entry == recipients.CUSTOMER else paths_in(entry))
        if not path.startswith(_OURS)
    }
    addresses = [field.path for field in form.field_list if field.type == InputType.EMAIL]
    if form.confirm_email:  # with a second address, the contact may have been made from that
        chosen -= {addresses[0], *([] if addresses[1:] else ["customer.email"])}
    return bool(chosen)


def _typed_by_visitors(rule: Rule, form: Form) -> list[str]:
    picked = {field.path for field in form.field_list if field.type in _PICKED}
    paths = {*paths_in(rule.message), *paths_in(rule.params.get("subject", ""))} - picked
    return sorted(path for path in paths if not path.startswith(_OURS))
