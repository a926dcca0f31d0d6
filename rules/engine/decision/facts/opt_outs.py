"""Who wants no mail, for the rules whose recipients may be any of the company's contacts."""

from collections.abc import Mapping, Sequence

from firmspace.crm.models import Contact
from firmspace.events.models import Event
from rules.actions.outside.recipients import names_addresses, spelling
from rules.actions.outside.send_email import SendEmail
from rules.actions.situation import Facts
from rules.models import Rule


def needs_opt_outs(rule: Rule) -> bool:
    return rule.action == SendEmail.name and names_addresses(rule.params)


def load_opt_outs(facts: Mapping[int, Facts], pairs: Sequence[tuple[Rule, Event]]) -> None:
    rules = {id(rule): rule for rule, event in pairs if event.type}.values()
    if company_ids := {rule.company_id for rule in rules if needs_opt_outs(rule)}:
        contacts = Contact.across_companies.filter(company__in=company_ids, email_opt_out=True)
        for company_id, pk, address in contacts.values_list("company", "pk", "email").iterator():
            facts[company_id].opt_outs[spelling(address)].add(pk)
