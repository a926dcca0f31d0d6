from typing import Any

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.core.text import one_line
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.crm.services import deals
from rules.actions.activity import ActivityFacts
from rules.actions.base import LocalAction, Outputs, Proposals, Text
from rules.actions.params import Params, Reference
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.actions.writing import edits
from rules.actions.writing.param import ValuesField


class DealParams(Params):
    stage_id = Reference(Stage.objects.of, "unknown_stage", label=_("In the stage"))
    values = ValuesField("deal", required=False, can_clear=False)  # type: ignore[assignment]


class CreateDeal(LocalAction):
    name = "create_deal"
    phrase = _("create a deal")
    phrase_with = _("create a deal in %(stage_id)s")
    message_label = _("Title of the deal")
    params = DealParams
    needs = (Stage, Contact)
    causes = ("deal.created", "deal.stage_entered", "deal.won", "deal.lost")
    outputs = {"id": _("Deal's id")}
    finds = "deal"
    will = _("Create the deal “{text}” in {target}.")
    did = _("Created the deal “{text}” in {target}.")

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        stage = situation.facts.get(Stage, situation.rule.params["stage_id"])
        if stage is None:
            message = gettext("The stage that this rule creates deals in has been deleted.")
            return Refusal.of_rule("target_stage_missing", message)
        contact, owner = situation.contact, situation.facts.team.user(situation.deal_owner_id)
        values: dict[str, Any] = {
            "stage_id": stage.pk,
            "contact_id": contact.pk if contact else None,
            "owner_id": owner.pk if owner else None,
        }
        title = one_line(situation.text(), Deal.TITLE_LENGTH)
        if "values" not in situation.rule.params:
            return Proposal(title, stage.name, values=values)
        if isinstance(edit := edits.filled_in(situation, situation.rule.params["values"]), Refusal):
            return edit
        title, edit = edit.pop("deal.title", title), edits.news_for(Deal(), edit)
        details = edits.in_words(edit, situation.facts)
        return Proposal(title, stage.name, details, values | {"edit": edit})

    @staticmethod
    def line(template: Text, proposal: Proposal) -> str:
        details = one_line(proposal.subject, 1000)
        return f"{LocalAction.line(template, proposal)} {details}".strip()

    def count(self, proposal: Proposal, activity: ActivityFacts) -> None:
        if contact_id := proposal.values["contact_id"]:
            activity.add_deal(contact_id, proposal.values["stage_id"], _deal(proposal).amount)

    def simulate_finding(self, proposal: Proposal, situation: Situation, made_up: int) -> int:
        deal = _deal(proposal)
        deal.pk, deal.company, deal.created_at = made_up, situation.company, situation.now
        situation.facts.add(deal)
        return made_up

    def apply(self, work: Proposals) -> Outputs:
        created = deals.create_all([(actor, _deal(proposal)) for actor, proposal in work])
        return [{"id": deal.pk} for deal in created]


def _deal(proposal: Proposal) -> Deal:
    values = dict(proposal.values)
    own = edits.columns(Deal, values.pop("edit", {}), {})
    return Deal(title=proposal.text, **values, **own)
