"""A workflow's own jobs: its start, a branch, a wait. They have no effect but on their run."""

from typing import Any, ClassVar

from django.utils.translation import gettext_lazy as _

from rules.actions.base import LocalAction, Outputs, Proposals, Text
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal
from rules.models.rule import BRANCH, START, WAIT


class FlowAction(LocalAction):
    """Its proposal's values are its output. The engine's `checks.steps` chooses the branch."""

    has_effect = False
    outputs = {"branch": _("Branch taken: “then” or “else”")}
    will: ClassVar[Text] = "{text}"
    did: ClassVar[Text] = "{text}"

    def prepare(self, situation: Situation) -> Proposal:
        return Proposal()

    def expected_output(self, proposal: Proposal) -> dict[str, Any]:
        return proposal.values

    def apply(self, work: Proposals) -> Outputs:
        return [proposal.values for _actor, proposal in work]


class Start(FlowAction):
    name = START
    phrase = _("start the workflow")
    will = _("Start the workflow.")
    did = _("Started the workflow.")


class Branch(FlowAction):
    name = BRANCH
    phrase = _("choose a branch")


class WaitFor(FlowAction):
    name = WAIT
    phrase = _("wait for an event")


FLOW = (Start(), Branch(), WaitFor())
