"""Rules in review mode, and the people who answer them."""

from rules.approvals import answering
from rules.engine.sweep import drain
from rules.models import Review
from tests.rules.outside import mail_rule, offers


def seen(firm):
    return dict(firm.all(Review).filter(status="open").values_list("pk", "fingerprint"))


def approve(firm, **edit):
    return answering.approve(firm.actor, seen(firm), edit)


def statuses(firm):
    return [review.status for review in firm.all(Review)]


def task_rule(firm, **values):
    return firm.rule(**{"mode": "review", "delay": "now"} | values)


def held_task(firm, **values):
    """The rule, and the deal."""
    return task_rule(firm, **values), firm.deal("Roof", firm.offer)


def held_mail(firm, **values):
    rule = mail_rule(firm, mode="review", **values)
    [deal] = offers(firm, "a")
    drain()
    return rule, deal
