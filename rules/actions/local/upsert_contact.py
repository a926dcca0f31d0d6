from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.crm.models import Contact
from firmspace.crm.services import contacts
from rules.actions.base import LocalAction, Outputs, Proposals
from rules.actions.params import Params
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.actions.writing import edits
from rules.actions.writing.finding import Wanted
from rules.actions.writing.param import ValuesField, paths_read
from rules.language.text import TextFailed
from rules.language.values import OPT_OUT

NAME, EMAIL, EXTERNAL_ID = "customer.name", "customer.email", "customer.external_id"


class ContactParams(Params):
    values = ValuesField(  # type: ignore[assignment]
        "customer",
        help_text=_("The contact is found by its external id, or else by its e-mail address."),
    )
    overwrite = forms.BooleanField(
        label=_("Overwrite what the contact has already"), required=False
    )

    def clean_values(self) -> Any:
        keys = _keys(values := self.cleaned_data["values"])
        if not keys:
            message = gettext("Give an e-mail address or an external id to find the contact by.")
            raise ValidationError(message, "no_key")
        if any(path.startswith("variables") for path in paths_read(keys)):
            # The contacts are read for a whole batch, in which another job may set the variable.
            raise ValidationError(gettext("A contact cannot be found by a variable."), "no_key")
        return values


class UpsertContact(LocalAction):
    name = "upsert_contact"
    phrase = _("create or update a contact")
    params = ContactParams
    causes = ("contact.created", "contact.changed")
    exclusive = True  # or two jobs would each find nobody, and create the same person
    outputs = {"id": _("Contact's id"), "created": _("The contact is new")}
    finds = "contact"
    will = _("Update the contact “{target}”. {text}")
    did = _("Updated the contact “{target}”. {text}")

    def contact_wanted(self, situation: Situation) -> Wanted | None:
        try:
            keys = edits.filled_in(situation, _keys(situation.rule.params["values"]))
        except TextFailed:
            return None  # `prepare` says so
        return None if isinstance(keys, Refusal) else _wanted(keys)

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        params, facts = situation.rule.params, situation.facts
        if isinstance(edit := edits.filled_in(situation, params["values"]), Refusal):
            return edit
        if not any(wanted := _wanted(edit)):
            message = gettext("There is no e-mail address or external id to find the contact by.")
            return edits.invalid(message)
        matches = facts.contacts.matches(wanted, facts.records["contact"])
        # With another external id, it is another record of the other system.
        same = (c for c in matches if c.external_id in ("", wanted.external_id or c.external_id))
        if contact := next(same, None):
            edit = _news_for(contact, wanted, edit, overwrite="overwrite" in params)
            pk, name = contact.pk, contact.name
        else:
            edit = {path: value for path, value in edit.items() if value is not None}
            edit |= {OPT_OUT: True} if any(other.email_opt_out for other in matches) else {}
            # The made-up id lets later jobs name the contact before it is stored.
            pk, name = -int(situation.key[:12], 16), _name_in(edit) or wanted.email
            name = name or wanted.external_id
        values = {"id": pk, "created": contact is None, "edit": edit}
        return Proposal(edits.in_words(edit, facts), name, values=values)

    def plan(self, proposal: Proposal) -> str:
        if proposal.values["created"]:
            return self.line(gettext("Create the contact “{target}”. {text}"), proposal)
        if not proposal.text:
            return self.line(
                gettext("The contact “{target}” would be up to date already."), proposal
            )
        return super().plan(proposal)

    def report(self, proposal: Proposal) -> str:
        if proposal.values["created"]:
            return self.line(gettext("Created the contact “{target}”. {text}"), proposal)
        if not proposal.text:
            return self.line(gettext("The contact “{target}” was up to date already."), proposal)
        return super().report(proposal)

    def expected_output(self, proposal: Proposal) -> dict[str, Any]:
        if proposal.values["created"]:
            return super().expected_output(proposal) | {"created": True}
        return {"id": proposal.values["id"], "created": False}

    def simulate_finding(self, proposal: Proposal, situation: Situation, made_up: int) -> int:
        return int(proposal.values["id"])

    def touches(self, proposal: Proposal) -> tuple[object, ...]:
        return ((Contact, proposal.values["id"]),)

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        pk = proposal.values["id"]
        if proposal.values["created"]:
            facts.add(Contact(pk=pk, company=facts.company, name=proposal.target))
        if contact := facts.get(Contact, pk):
            edits.show(contact, proposal.values["edit"], facts)

    def apply(self, work: Proposals) -> Outputs:
        new = {p.values["id"]: (actor, _draft(p)) for actor, p in work if p.values["created"]}
        contacts.create_all(list(new.values()))
        outputs, updates = [], []
        for actor, proposal in work:
            pk, created = proposal.values["id"], proposal.values["created"]
            pk = new[pk][1].pk if pk in new else pk
            outputs.append({"id": pk, "created": created})
            updates += [] if created else [(actor, pk, proposal.values["edit"])]
        edits.write_all(Contact, updates)
        return outputs


def _keys(values: dict[str, Any]) -> dict[str, Any]:
    return {path: values[path] for path in (EXTERNAL_ID, EMAIL) if values.get(path) is not None}


def _wanted(edit: edits.Edit) -> Wanted:
    return Wanted(None, edit.get(EXTERNAL_ID) or "", edit.get(EMAIL) or "")


def _name_in(edit: edits.Edit) -> str:
    parts = filter(None, map(edit.get, ("customer.first_name", "customer.last_name")))
    return edit.get(NAME) or " ".join(parts) or edit.get("customer.organisation") or ""


def _news_for(contact: Contact, wanted: Wanted, edit: edits.Edit, *, overwrite: bool) -> edits.Edit:
    news = edits.news_for(contact, edit, only_if_empty=not overwrite)
    if contact.email.lower() in wanted.addresses:
        news.pop(EMAIL, None)  # only its spelling would change
    has_no_name = contact.name in (contact.email, contact.external_id)
    if has_no_name and (name := _name_in(edit)) not in ("", contact.name):
        news[NAME] = name
    return news


def _draft(proposal: Proposal) -> Contact:
    return Contact(
        **{"name": proposal.target} | edits.columns(Contact, proposal.values["edit"], {})
    )
