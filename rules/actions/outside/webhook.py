from typing import Any

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.events.models import Event
from firmspace.webhooks.delivery import deliver, payload
from firmspace.webhooks.models import Endpoint
from rules.actions.base import OutsideAction
from rules.actions.params import Params, Reference
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.models import Rule


def payload_of(event: Event, text: str) -> dict[str, Any]:
    """`message` is the rule's text, so a received e-mail goes by the name `mail`."""
    data = {"mail" if group == "message" else group: part for group, part in event.data.items()}
    ids = {"deal_id": event.deal_id, "contact_id": event.contact_id}
    return payload(event.type, event.at, data | ids | {"message": text})


class WebhookParams(Params):
    endpoint_id = Reference(Endpoint.objects.of, "unknown_endpoint", label=_("Endpoint"))


class Webhook(OutsideAction):
    name = "webhook"
    phrase = _("call a webhook")
    phrase_with = _("call the webhook %(endpoint_id)s")
    message_label = _("Text to send along")
    params = WebhookParams
    needs = (Endpoint,)
    will = _("Call the webhook {target}")
    did = _("Called the webhook {target}")

    def connection(self, rule: Rule, facts: Facts) -> Endpoint | None:
        return facts.get(Endpoint, rule.params.get("endpoint_id"))

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        endpoint = self.connection(situation.rule, situation.facts)
        if endpoint is None:
            message = gettext("The rule's webhook endpoint has been deleted.")
            return Refusal.of_rule("no_endpoint", message)
        text = situation.text()
        return Proposal(
            text,
            str(endpoint),
            values={"endpoint_id": endpoint.pk, "payload": payload_of(situation.event, text)},
            reference=f"msg_{situation.key}",
            repeatable=endpoint.deduplicates,
        )

    def send(self, proposal: Proposal, connection: Endpoint) -> None:
        deliver(connection, proposal.reference, proposal.values["payload"])
