from django.utils.translation import gettext, gettext_lazy as _

from firmspace.core.text import one_line
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.crm.services import deals
from rules.actions.activity import Activity
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params, Reference
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal


class DealParams(Params):
    stage_id = Reference(Stage.objects.of, "unknown_stage", label=_("In the stage"))


class CreateDeal(LocalAction):
    name = "create_deal"
    phrase = _("create a deal")
    message_label = _("Title of the deal")
    params = DealParams
    needs = (Stage, Contact)
    causes = ("deal.created", "deal.stage_entered", "deal.won", "deal.lost")
    will = _("Create the deal “{text}” in {target}.")
    did = _("Created the deal “{text}” in {target}.")

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        stage = situation.facts.get(Stage, situation.rule.params["stage_id"])
        if stage is None:
            message = gettext("The stage that this rule creates deals in has been deleted.")
            return Refusal.of_rule("target_stage_missing", message)
        contact, owner = situation.contact, situation.facts.team.user(situation.deal_owner_id)
        values = {
            "stage_id": stage.pk,
            "contact_id": contact.pk if contact else None,
            "owner_id": owner.pk if owner else None,
        }
        return Proposal(one_line(situation.text(), Deal.TITLE_LENGTH), stage.name, values=values)

    def count(self, proposal: Proposal, activity: Activity) -> None:
        if contact_id := proposal.values["contact_id"]:
            activity.add_deal(contact_id, proposal.values["stage_id"])

    def apply(self, work: Proposals) -> None:
        deals.create_all([(actor, Deal(title=p.text, **p.values)) for actor, p in work])
