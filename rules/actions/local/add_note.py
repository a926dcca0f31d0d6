from django import forms
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.crm.models import Contact, Note
from firmspace.crm.services import notes
from firmspace.outbound.errors import ErrorClass
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal


class NoteParams(Params):
    on = forms.ChoiceField(
        label=_("On"),
        required=False,
        choices=[
            ("", _("the deal, or else the customer")),
            ("deal", _("the deal")),
            ("contact", _("the customer")),
        ],
    )


class AddNote(LocalAction):
    name = "add_note"
    phrase = _("add a note")
    message_label = _("Text of the note")
    params = NoteParams
    needs = (Contact,)
    editable = ("text",)
    will = _("Add a note to {target}: “{text}”")
    did = _("Added a note to {target}: “{text}”")

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        on = situation.rule.params.get("on") or ("deal" if situation.deal else "contact")
        record = situation.deal if on == "deal" else situation.contact
        if record is not None:
            return Proposal(situation.text(), str(record), values={f"{on}_id": record.pk})
        if on == "deal":
            return Refusal.of_rule("no_deal", gettext("There is no deal to add the note to."))
        message = gettext("There is no customer to add the note to.")
        return Refusal("no_contact", message, ErrorClass.VALIDATION)

    def apply(self, work: Proposals) -> None:
        notes.create_all([(actor, Note.new(body=p.text, **p.values)) for actor, p in work])
