from collections.abc import Collection, Mapping
from typing import Any

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.team import colleagues
from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params, References
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.models import Turn


class OwnerParams(Params):
    user_ids = References(colleagues, "unknown_user", label=_("To these people, in turn"))


class AssignOwner(LocalAction):
    name = "assign_owner"
    phrase = _("give the deal an owner")
    phrase_with = _("give the deal to %(user_ids)s")
    params = OwnerParams
    needs = (Turn,)
    exclusive = True
    causes = ("deal.changed",)
    will = _("Give the deal to {target}.")
    did = _("Gave the deal to {target}.")

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        rule, deal, facts = situation.rule, situation.deal, situation.facts
        if deal is None:
            return Refusal.of_rule("no_deal", gettext("There is no deal to give an owner."))
        people, last = rule.params["user_ids"], facts.get(Turn, rule.pk)
        start = people.index(last.user_id) + 1 if last and last.user_id in people else 0
        user = next(filter(None, map(facts.team.user, people[start:] + people[:start])), None)
        if user is None:
            message = gettext("None of the people that this rule names is still in the team.")
            return Refusal.of_rule("no_assignee", message)
        values = {"deal_id": deal.pk, "rule_id": rule.pk or 0, "user_id": user.pk}
        return Proposal(target=str(user), values=values)

    def fields_written(self, params: Mapping[str, Any]) -> Collection[str]:
        return ("owner.name",)

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        facts.add(_turn(facts.company.pk, proposal))
        if deal := facts.get(Deal, proposal.values["deal_id"]):
            deal.owner_id = proposal.values["user_id"]

    def apply(self, work: Proposals) -> None:
        deals.update_all(
            [(a, p.values["deal_id"], {"owner_id": p.values["user_id"]}) for a, p in work]
        )
        last = {p.values["rule_id"]: _turn(actor.company.pk, p) for actor, p in work}
        Turn.across_companies.bulk_create(
            last.values(), update_conflicts=True, unique_fields=["rule"], update_fields=["user_id"]
        )


def _turn(company_id: int, proposal: Proposal) -> Turn:
    values = proposal.values
    return Turn(company_id=company_id, rule_id=values["rule_id"], user_id=values["user_id"])
