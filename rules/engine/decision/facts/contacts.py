"""Reads the contacts that some jobs will write to, in one query."""

import re
from collections.abc import Mapping, Sequence

from django.db.models import F, Q
from django.db.models.functions import Lower
from django.utils import timezone

from firmspace.crm.models import Contact
from firmspace.events.models import Event
from rules.actions import LOCAL
from rules.actions.situation import Facts, Situation
from rules.models import Rule


def load_contacts(
    facts: Mapping[int, Facts], pairs: Sequence[tuple[Rule, Event]], *, lock: bool
) -> None:
    """With the `lock`, nobody fills in a field between the job's look at it and its write."""
    now = timezone.now()
    wanted = {
        (rule.company_id, one)
        for rule, event in pairs
        if (action := LOCAL.get(rule.action)) and action.writes_contacts
        if (one := action.contact_wanted(Situation(rule, event, facts[rule.company_id], now)))
    }
    if not wanted:
        return
    addresses = {address for _company, one in wanted for address in one.addresses}
    companies = {company for company, _one in wanted}
    external_ids = {one.external_id for _company, one in wanted} - {""}
    found = (
        Q(pk__in={one.pk for _company, one in wanted})
        | Q(~Q(external_id=""), company__in=companies, external_id__in=external_ids)
        | Q(address_in_lower_case__in=addresses)
    )
    if foreign := [re.escape(address) for address in addresses if not address.isascii()]:
        pattern = f"^({'|'.join(foreign)})$"  # SQLite's LOWER knows only A to Z
        found |= Q(company__in=companies, email__iregex=pattern)
    # Each alternative has an index. Given the bare column, SQLite would take the company's instead.
    rows = Contact.across_companies.alias(
        address_in_lower_case=Lower("email"), whose=F("company_id") + 0
    )
    rows = rows.filter(found, whose__in=companies).order_by("pk")
    for contact in rows.select_for_update(no_key=True) if lock else rows:
        facts[contact.company_id].add(contact)
        facts[contact.company_id].contacts.file(contact)
