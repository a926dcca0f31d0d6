"""The suppressed addresses among those that some jobs may send mail to, or ask about."""

from collections.abc import Iterator, Mapping, Sequence

from firmspace.crm.models import Contact
from firmspace.events.models import Event
from firmspace.mail.purposes import Letter
from firmspace.mail.suppression.lookup import standing
from rules.actions import ALL_ACTIONS
from rules.actions.outside.mail.recipients import names_addresses
from rules.actions.outside.send_email import SendEmail
from rules.actions.situation import Facts
from rules.engine.decision.checks.conditions import asks_for_opt_out
from rules.models import Rule


def sends_mail(rule: Rule) -> bool:
    return isinstance(action := ALL_ACTIONS[rule.action], SendEmail) or action.queues_mail


def needs_suppressions(rule: Rule) -> bool:
    return sends_mail(rule) or asks_for_opt_out(rule)


def load_suppressions(
    facts: Mapping[int, Facts], pairs: Sequence[tuple[Rule, Event]], *, for_conditions: bool
) -> None:
    """One query, and none unless a rule needs them."""
    rules = {id(rule): rule for rule, event in pairs if event.type}.values()
    needs = asks_for_opt_out if for_conditions else needs_suppressions
    if not (company_ids := {rule.company_id for rule in rules if needs(rule)}):
        return
    addresses = {address for pk in company_ids for address in _addresses_in(facts[pk])}
    for row in standing(company_ids, None if any(map(_may_lead_anywhere, rules)) else addresses):
        facts[row.company_id].suppressions.add(row)


def _may_lead_anywhere(rule: Rule) -> bool:
    """A recipient is filled in, or a simulated step gives the customer an address."""
    is_filled_in = sends_mail(rule) and names_addresses(rule.params)
    return is_filled_in or "customer.email" in rule.params.get("values", ())


def _addresses_in(facts: Facts) -> Iterator[str]:
    yield from (contact.email for contact in facts.all(Contact))
    yield from (member.user.email for member in facts.team.members.values())
    yield from (letter.to for letter in facts.letters.values() if isinstance(letter, Letter))
