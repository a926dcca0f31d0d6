from collections.abc import Collection, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.crm.models import Contact, Deal
from firmspace.outbound.errors import ErrorClass
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.actions.writing import edits
from rules.actions.writing.finding import Wanted
from rules.actions.writing.param import ValuesField
from rules.language.values import MODELS


class FieldParams(Params):
    values = ValuesField("deal", "customer", of_trigger=True)  # type: ignore[assignment]
    only_if_empty = forms.BooleanField(label=_("Only fill in what is empty"), required=False)


class SetFields(LocalAction):
    name = "set_fields"
    phrase = _("set fields")
    phrase_with = _("set %(values)s")
    params = FieldParams
    needs = (Contact,)
    causes = ("deal.changed", "contact.changed")
    exclusive = True  # several deals may have the customer
    will = _("Change {target}. {text}")
    did = _("Changed {target}. {text}")

    def groups_rewritten(self, params: Mapping[str, Any]) -> Collection[str]:
        return {path.partition(".")[0] for path in params["values"]}

    def contact_wanted(self, situation: Situation) -> Wanted | None:
        contact = situation.contact
        is_written = edits.part_of(situation.rule.params["values"], "customer")
        return Wanted(contact.pk) if contact and is_written else None

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        params = situation.rule.params
        records = {"deal": situation.deal, "customer": situation.contact}
        if isinstance(edit := edits.filled_in(situation, params["values"]), Refusal):
            return edit
        news: edits.Edit = {}
        ids, names = {}, []
        for group, record in records.items():
            part = edits.part_of(edit, group)
            if record is None:
                if part:
                    return _without(group)
            elif part := edits.news_for(record, part, only_if_empty="only_if_empty" in params):
                news |= part
                ids[group] = record.pk
                names.append(gettext("“%(name)s”") % {"name": record})
        text, target = edits.in_words(news, situation.facts), f" {gettext('and')} ".join(names)
        return Proposal(text, target, values={"ids": ids, "edit": news})

    def plan(self, proposal: Proposal) -> str:
        return super().plan(proposal) if proposal.target else gettext("No field would be changed.")

    def report(self, proposal: Proposal) -> str:
        return super().report(proposal) if proposal.target else gettext("No field was changed.")

    def touches(self, proposal: Proposal) -> tuple[object, ...]:
        pk = proposal.values["ids"].get("customer")
        return ((Contact, pk),) if pk else ()

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        for group, pk in proposal.values["ids"].items():
            if record := facts.get(MODELS[group], pk):
                edits.show(record, edits.part_of(proposal.values["edit"], group), facts)

    def apply(self, work: Proposals) -> None:
        # The customer first, so that what a deal announces tells of them as they are now.
        for group, model in (("customer", Contact), ("deal", Deal)):
            own = [(actor, p.values) for actor, p in work if group in p.values["ids"]]
            edits.write_all(
                model, [(a, v["ids"][group], edits.part_of(v["edit"], group)) for a, v in own]
            )


def _without(group: str) -> Refusal:
    if group == "deal":
        return Refusal.of_rule("no_deal", gettext("There is no deal whose fields could be set."))
    message = gettext("There is no customer whose fields could be set.")
    return Refusal("no_contact", message, ErrorClass.VALIDATION)
