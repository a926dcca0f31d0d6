from collections.abc import Collection, Mapping
from typing import Any

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.crm.models import Deal, Stage
from firmspace.crm.services import deals
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params, Reference
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal


class MoveParams(Params):
    stage_id = Reference(Stage.objects.of, "unknown_stage", label=_("To the stage"))


class MoveStage(LocalAction):
    name = "move_stage"
    phrase = _("move the deal")
    phrase_with = _("move the deal to %(stage_id)s")
    params = MoveParams
    needs = (Stage,)
    causes = ("deal.stage_entered", "deal.won", "deal.lost", "deal.changed")
    will = _("Move the deal to {target}.")
    did = _("Moved the deal to {target}.")

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        deal, stage = situation.deal, situation.facts.get(Stage, situation.rule.params["stage_id"])
        if stage is None:
            message = gettext("The stage that this rule moves deals to has been deleted.")
            return Refusal.of_rule("target_stage_missing", message)
        if deal is None:
            return Refusal.of_rule("no_deal", gettext("There is no deal to move."))
        values = {"deal_id": deal.pk, "from": deal.stage_id, "to": stage.pk}
        return Proposal(target=stage.name, values=values)

    def fields_written(self, params: Mapping[str, Any]) -> Collection[str]:
        return ("stage.name",)

    def plan(self, proposal: Proposal) -> str:
        if proposal.values["from"] == proposal.values["to"]:
            return gettext("The deal would be in %(stage)s already.") % {"stage": proposal.target}
        return super().plan(proposal)

    def report(self, proposal: Proposal) -> str:
        if proposal.values["from"] == proposal.values["to"]:
            return gettext("The deal was in %(stage)s already.") % {"stage": proposal.target}
        return super().report(proposal)

    def moves_to(self, proposal: Proposal, deal_id: int | None) -> int | None:
        return int(proposal.values["to"]) if proposal.values["deal_id"] == deal_id else None

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        if deal := facts.get(Deal, proposal.values["deal_id"]):
            deal.stage_id = proposal.values["to"]

    def apply(self, work: Proposals) -> None:
        deals.update_all([(a, p.values["deal_id"], {"stage_id": p.values["to"]}) for a, p in work])
