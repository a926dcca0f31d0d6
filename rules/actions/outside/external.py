from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.events.catalogue import NAME_CHARACTER
from rules.actions.base import ConfirmedAction
from rules.actions.outside.webhook import payload_of
from rules.actions.params import Params
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal

TOPIC_LENGTH = 100
TOPIC = f"{NAME_CHARACTER}{{1,{TOPIC_LENGTH}}}"


class ExternalParams(Params):
    topic = forms.RegexField(
        rf"\A{TOPIC}\Z",
        label=_("Topic"),
        strip=True,
        help_text=_("The name by which a worker asks for these jobs, such as shipping.label."),
    )
    deduplicates = forms.BooleanField(
        label=_("The worker ignores repeated jobs"),
        required=False,
        help_text=_(
            "Tick this only if it drops a job whose key it has seen before. "
            "Jobs on which it falls silent are then handed out again without asking you."
        ),
    )


class External(ConfirmedAction):
    """Is in no lane: its jobs wait until a worker comes for them."""

    name = "external"
    phrase = _("hand a job to an external worker")
    message_label = _("Text for the worker")
    params = ExternalParams
    will = _("Hand a job to the worker for {target}")
    did = _("The worker for {target} has done the job")

    def prepare(self, situation: Situation) -> Proposal:
        params, text = situation.rule.params, situation.text()
        return Proposal(
            text,
            params["topic"],
            values={"payload": payload_of(situation.event, text)},
            reference=f"job_{situation.key}",
            repeatable=params.get("deduplicates", False),
        )


EXTERNAL = External()
