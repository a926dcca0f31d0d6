from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.ids import as_id
from firmspace.core.search import matching
from firmspace.crm import services
from firmspace.crm.custom_inputs import custom_inputs, with_inputs
from firmspace.crm.models import Contact, Deal, Note, Stage, Task
from firmspace.mail.suppression.lookup import SuppressionList
from firmspace.web.access import MemberRequest
from firmspace.web.forms import RecordForm

CONTACTS_OFFERED = 50
CONTACT_SEARCH = ("name", "organisation", "email", "phone")


def contact_choices(company: Company, search: str, chosen: object) -> list[tuple[Any, str]]:
    """A dropdown cannot hold every contact: the chosen one, then the newest that match."""
    contacts = Contact.objects.of(company)
    kept = contacts.filter(pk=as_id(chosen))
    found = matching(contacts, search, *CONTACT_SEARCH).order_by("-pk")[:CONTACTS_OFFERED]
    names = {c.pk: " · ".join(filter(None, [c.name, c.organisation])) for c in [*kept, *found]}
    return [("", str(_("No customer"))), *names.items()]


class ContactPicker(forms.Select):
    template_name = "forms/contact_picker.html"


class WithCustomFields(RecordForm):
    def adapt_fields(self) -> None:
        super().adapt_fields()
        self.fields.update(custom_inputs(self.instance, self.request.company.pk))

    def values(self) -> dict[str, Any]:
        values = super().values()
        custom = with_inputs(self.instance.custom, self)
        return values if custom == self.instance.custom else values | {"custom": custom}


class DealForm(WithCustomFields):
    service = services.deals

    class Meta:
        model = Deal
        fields = ["title", "stage", "contact", "amount", "close_date", "owner"]
        widgets = {"contact": ContactPicker}

    def __init__(self, request: MemberRequest, **options: Any) -> None:
        super().__init__(request, **options)
        contact, company = self["contact"].value(), request.company
        self.fields["contact"].widget.choices = contact_choices(company, "", contact)
        pipelines: dict[str, list[tuple[int, str]]] = {}
        for stage in Stage.objects.of(company).select_related("pipeline"):
            pipelines.setdefault(stage.pipeline.name, []).append((stage.pk, stage.name))
        self.fields["stage"].widget.choices = list(pipelines.items())


class MoveForm(RecordForm):
    service = services.deals

    class Meta:
        model = Deal
        fields = ["stage"]


class ContactForm(WithCustomFields):
    service = services.contacts

    class Meta:
        model = Contact
        fields = [
            *("salutation", "first_name", "last_name", "name", "organisation"),
            *("email", "phone", "address", "vat_id", "email_opt_out"),
        ]
        widgets = {"address": forms.Textarea({"rows": 3}), "phone": forms.TelInput}
        help_texts = {"name": _("If empty, the first and last name are used.")}

    def __init__(self, request: MemberRequest, **options: Any) -> None:
        super().__init__(request, **options)
        self.fields["name"].required = False
        contact, opt_out = self.instance, self.fields["email_opt_out"]
        address = contact.email if contact.email_opt_out else ""
        if address and SuppressionList.about(request.company, [address]).has_opted_out(address):
            opt_out.disabled = True  # lifting a suppression asks for a reason
            opt_out.help_text = _("To take this back, lift the suppression on the contact's page.")


class NoteForm(RecordForm):
    service = services.notes

    class Meta:
        model = Note
        fields = ["body"]
        labels = {"body": _("New note")}
        widgets = {"body": forms.Textarea({"rows": 2})}


class EditNoteForm(NoteForm):
    class Meta(NoteForm.Meta):
        labels = {"body": _("Text")}
        widgets = {"body": forms.Textarea({"rows": 8})}


class TaskForm(RecordForm):
    service = services.tasks
    kind = forms.TypedChoiceField(
        label=_("Kind"), choices=Task.Kind.choices, required=False, empty_value=Task.Kind.TODO.value
    )

    class Meta:
        model = Task
        fields = ["title", "kind", "details", "due_date", "assignee"]
        widgets = {"details": forms.Textarea({"rows": 4})}


class NewTaskForm(TaskForm):
    class Meta:
        model = Task
        fields = ["title", "kind", "due_date", "assignee"]
        labels = {"title": _("New task")}

    def __init__(self, request: MemberRequest, **options: Any) -> None:
        super().__init__(request, initial={"assignee": request.user.pk}, **options)
