"""Workflows to test with, and what became of their runs."""

from firmspace.core.actor import Actor
from firmspace.mail.incoming.filing import ReceivedMessages
from firmspace.mail.models import Message
from rules.authoring.service import rules
from rules.models import Job, Run
from rules.models.rule import START


def workflow(firm, *steps, exit_when=(), **values):
    """By default it starts when a deal enters Offer."""
    params = {"steps": list(steps), "exit_when": list(exit_when)}
    fixed = {"action": START, "params": params, "delay": "now", "message": ""}
    return firm.rule(**{"name": "Offer follow-up"} | fixed | values)


def rewrite(firm, flow, *steps):
    return rules.update(firm.actor, flow, params=flow.params | {"steps": list(steps)})


def task(key, message=None, **parts):
    return {"key": key, "action": "create_task", "message": message or key, **parts}


def mail(key="mail", **parts):
    return {"key": key, "action": "send_email", "message": "Any questions?", **parts}


def move(key, stage, **parts):
    return {"key": key, "action": "move_stage", "params": {"stage_id": stage.pk}, **parts}


def wait(key, trigger="message.received", timeout="3d", then=(), otherwise=(), **awaited):
    branches = {"then": list(then), "else": list(otherwise)}
    return {"key": key, "wait_for": {"trigger": trigger, **awaited}, "timeout": timeout, **branches}


def branch(key, conditions, then=(), otherwise=(), **parts):
    return {"key": key, "if": conditions, "then": list(then), "else": list(otherwise), **parts}


def at_least(amount):
    return [{"field": "deal.amount", "op": "gte", "value": str(amount)}]


def offer(firm, title="Roof", **values):
    """A deal in Offer whose customer has an address."""
    contact = firm.contact(f"Customer of {title}", email=f"{title.lower()}@customer.example")
    return firm.deal(title, firm.offer, contact=contact, **values)


def reply(firm, deal, subject="Re: Any questions?"):
    return ReceivedMessages().create(
        Actor(firm.company),
        kind=Message.Kind.RECEIVED,
        contact=deal.contact,
        deal=deal,
        sender=deal.contact.email,
        recipient="sales@acme.example",
        subject=subject,
    )


def runs(firm):
    """(status, code) of each run, oldest first."""
    return list(firm.all(Run).values_list("status", "code"))


def visits(firm):
    """(key, status) of each step's job, oldest first."""
    return list(firm.all(Job).exclude(run=None).values_list("rule__step_key", "status"))


def job_at(firm, key):
    return firm.all(Job).filter(rule__step_key=key).last()
