from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Variable
from firmspace.companies.models.values import validate_name
from firmspace.crm.services import variables
from rules.actions.base import LocalAction, Proposals
from rules.actions.params import Params
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal


class VariableParams(Params):
    name = forms.CharField(label=_("Variable"), max_length=64, validators=[validate_name])


class SetVariable(LocalAction):
    name = "set_variable"
    phrase = _("set a variable")
    phrase_with = _("set the variable “%(name)s”")
    message_label = _("New value")
    params = VariableParams
    exclusive = True
    editable = ("text",)
    will = _("Set the variable {target} to “{text}”.")
    did = _("The variable {target} is now “{text}”.")

    def prepare(self, situation: Situation) -> Proposal:
        return Proposal(situation.text(), situation.rule.params["name"])

    def simulate(self, proposal: Proposal, facts: Facts) -> None:
        facts.values[Variable][proposal.target] = proposal.text

    def apply(self, work: Proposals) -> None:
        variables.set_all([(actor, proposal.target, proposal.text) for actor, proposal in work])
