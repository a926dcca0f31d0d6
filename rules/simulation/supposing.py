"""Unsaved companies, rules and events, with which to ask the engine "what if"."""

from copy import copy

from firmspace.companies.models import Company, Operation
from firmspace.events.models import Event
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal, Verdict
from rules.models import Mode, Rule, Status
from rules.triggers.sequences import ending_event


def in_operation(company: Company) -> Company:
    """A copy, for asking what happens once nothing is stopped."""
    company = copy(company)
    company.operation = Operation.NORMAL
    return company


def switched_on(rule: Rule, company: Company) -> Rule:
    """A live copy, for asking what the rule does whatever its mode."""
    rule = copy(rule)
    rule.mode, rule.company = Mode.LIVE, company
    return rule


def ending_of(situation: Situation, verdict: Verdict, number: int) -> Event | None:
    """What the next steps of a sequence would hear, once the verdict's effect is simulated."""
    if not isinstance(verdict, Proposal | Refusal):
        return None
    status = Status.SUCCEEDED if isinstance(verdict, Proposal) else Status.FAILED
    stage_id = situation.deal.stage_id if situation.deal else None
    event = ending_event(situation.event, situation.rule.pk, None, status, stage_id)
    event.pk, event.at, event.depth = number, situation.now, situation.event.depth
    event.company_id = situation.company.pk
    return event
