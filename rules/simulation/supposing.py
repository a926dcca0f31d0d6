"""Unsaved companies, rules and events, with which to ask the engine "what if"."""

from copy import copy
from datetime import datetime

from django.utils.translation import gettext as _

from firmspace.companies.models import Company, Operation
from firmspace.core import formats
from firmspace.crm.describe import customer_data
from firmspace.crm.models import Stage
from firmspace.events.models import Event
from rules.actions import ALL_ACTIONS
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Proposal, Refusal, Verdict
from rules.engine.decision.facts.loading import earlier_uses, load_facts
from rules.models import Frequency, Mode, Rule, Status
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger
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


def situation_of(rule: Rule, event: Event) -> Situation:
    """At the event's time, with today's facts and all the company's stages."""
    facts = load_facts([(rule, event)])[rule.company_id]
    for stage in Stage.objects.of(rule.company_id):
        facts.add(stage)
    return Situation(rule, event, facts, event.at)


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


def coming_in_again(rule: Rule, at: datetime) -> tuple[Event, str]:
    """An unsaved event, and a sentence that says which data it has."""
    reports = trigger_named(data_trigger(rule)).reports(rule.company_id)
    event = Event(company=rule.company, type=rule.trigger, at=at, data={"data": {}})
    if (last := reports.order_by("pk").last()) is None:
        return event, _("Nothing has come in yet, so its placeholders are empty.")
    event.data["data"] = last.data.get("data", {})
    time = formats.moment(last.at, formats.as_read(rule.company))
    return event, _("This uses what came in last (%(time)s).") % {"time": time}
