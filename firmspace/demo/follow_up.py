"""The sample company's workflow, and what people and customers do about its e-mails."""

from collections.abc import Sequence
from typing import Any

from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Stage
from firmspace.crm.services import custom_fields
from firmspace.mail.incoming.filing import ReceivedMessages
from firmspace.mail.models import Message
from rules.approvals import answering
from rules.authoring.service import rules
from rules.models import Review
from rules.models.rule import START


def write_workflow(actor: Actor, stages: dict[str, Stage]) -> None:
    custom_fields.create(actor, name="hold", label="On hold", kind="boolean")
    rules.create(
        actor,
        name="Offer follow-up",
        trigger="deal.stage_entered",
        stage=stages["Offer"],
        action=START,
        params={
            "exit_when": [{"field": "deal.custom.hold", "op": "eq", "value": "true"}],
            "steps": _steps(stages["Negotiation"]),
        },
    )


def _steps(negotiation: Stage) -> list[dict[str, Any]]:
    tell = {
        "key": "notify",
        "action": "notify",
        "message": "No mail went out for {{ deal.title }}.",
    }
    mail = {
        "key": "send_email",
        "delay": "1d",
        "action": "send_email",
        "params": {"subject": "Our offer: {{ deal.title }}"},
        "message": "Hello,\n\ndo you have any questions about our offer?",
        "review": True,
        "on_failure": [tell],
    }
    talk = {"key": "move_stage", "action": "move_stage", "params": {"stage_id": negotiation.pk}}
    call = {"key": "create_task", "action": "create_task", "message": "Call {{ customer.name }}"}
    is_large = [{"field": "deal.amount", "op": "gte", "value": "5000"}]
    reply = {
        "key": "wait",
        "wait_for": {"trigger": "message.received"},
        "timeout": "3wd",
        "then": [talk | {"announce": True}],
        "else": [{"key": "check", "if": is_large, "then": [call]}],
    }
    return [mail, reply]


def approve(actor: Actor, *about: Deal) -> None:
    answering.approve(actor, _held(about))


def reject(actor: Actor, about: Deal, note: str) -> None:
    answering.reject(actor, _held([about]), note)


def _held(about: Sequence[Deal]) -> dict[int, str]:
    held = Review.objects.of(about[0].company_id).filter(status=Review.Status.OPEN)
    held = held.filter(job__deal_id__in=[deal.pk for deal in about])
    return dict(held.values_list("pk", "fingerprint"))


def reply(deal: Deal, text: str) -> None:
    assert deal.contact
    ReceivedMessages().create(
        Actor(deal.company),
        kind=Message.Kind.RECEIVED,
        contact=deal.contact,
        deal=deal,
        sender=deal.contact.email,
        recipient="office@sample.example",
        subject=f"Re: Our offer: {deal.title}",
        body=text,
    )
