"""Unsaved companies, rules and events, with which to ask the engine "what if"."""

from copy import copy

from firmspace.companies.models import Company, Operation
from firmspace.crm.describe import customer_data
from firmspace.events.models import Event
from rules.actions import ALL_ACTIONS
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal, Verdict
from rules.engine.decision.facts.loading import earlier_uses
from rules.models import Frequency, Mode, Rule, Status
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


def recall_uses(draft: Rule, facts: Facts) -> None:
    """Saving a rule with its first frequency limit makes all that it has done count."""
    unlimited = Rule.across_companies.filter(pk=draft.pk, frequency=Frequency.EVERY_TIME)
    if draft.has_frequency_limit and unlimited.exists():
        for use in earlier_uses(draft):
            facts.add(use)


def ending_of(situation: Situation, verdict: Verdict, number: int) -> Event | None:
    """What the next steps of a sequence would hear, once the verdict's effect is simulated."""
    if not isinstance(verdict, Proposal | Refusal):
        return None
    status = Status.SUCCEEDED if isinstance(verdict, Proposal) else Status.FAILED
    rule, deal = situation.rule, situation.deal
    stage_id, left = (deal.stage_id, situation.facts.described(deal)) if deal else (None, {})
    left |= customer_data(situation.contact)
    rewritten = ALL_ACTIONS[rule.action].groups_rewritten(rule.params)
    event = ending_event(situation.event, rule.pk, None, status, stage_id, left, rewritten)
    event.pk, event.at, event.depth = number, situation.now, situation.event.depth
    event.company_id = situation.company.pk
    return event
