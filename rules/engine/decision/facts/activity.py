"""Reads the live activity that some rules ask about, in a query or two for each field."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Sum

from firmspace.crm.models import Deal, Stage, Task
from firmspace.events.models import Change, Event
from firmspace.mail.purposes import Letter
from rules.actions import ALL_ACTIONS
from rules.actions.activity import Share
from rules.actions.situation import Facts
from rules.language.placeholders import (
    ACTIVITY,
    DAYS_IN_STAGE,
    DAYS_UNTOUCHED,
    OF_CUSTOMERS,
    OPEN_TASKS,
)
from rules.models import Arrival, Rule, Touch

_NAMES = {path.partition(".")[2]: path for path in ACTIVITY}


def activity_in(text: str) -> set[str]:
    return {path for name, path in _NAMES.items() if name in text}


def activity_of(rule: Rule) -> set[str]:
    named = activity_in(f"{rule.message} {rule.params} {rule.conditions}")
    return named.union(ALL_ACTIONS[rule.action].counts_on)


def load_activity(facts: Mapping[int, Facts], pairs: Sequence[tuple[Rule, Event]]) -> None:
    """Into facts that have the events' records already."""
    by_rule = {key: activity_of(rule) for key, rule in {id(r): r for r, _ in pairs}.items()}
    # By field, and then by the id of a deal or contact: the facts that want it.
    wanted: dict[str, dict[int, Facts]] = defaultdict(dict)
    for rule, event in pairs:
        known = facts[rule.company_id]
        for path in _in_letter(event, known) if rule.built_in else by_rule[id(rule)]:
            known.activity.fields.add(path)
            deal = known.get(Deal, event.deal_id)
            contact_id = event.contact_id or (deal and deal.contact_id)
            if pk := contact_id if path in OF_CUSTOMERS else deal and deal.pk:
                wanted[path][pk] = known
    if deals := wanted[OPEN_TASKS]:
        tasks = Task.across_companies.filter(deal__in=deals, done=False)
        for deal_id, pk, kind in tasks.values_list("deal", "pk", "kind"):
            deals[deal_id].activity.open_tasks[deal_id].add(pk)
            deals[deal_id].activity.task_kinds[pk] = kind
    if deals := wanted[DAYS_IN_STAGE]:
        for pk, at in _arrivals(deals).items():
            deals[pk].activity.entered_at[pk] = at
    if deals := wanted[DAYS_UNTOUCHED]:
        for pk, at in Touch.across_companies.filter(deal__in=deals).values_list("deal", "at"):
            deals[pk].activity.touched_at[pk] = at
    if contacts := {pk: known for path in OF_CUSTOMERS for pk, known in wanted[path].items()}:
        _add_deals(contacts, [deal for known in facts.values() for deal in known.all(Deal)])


def stage_moves(changes: QuerySet[Change]) -> QuerySet[Change]:
    return changes.filter(record_type="deal", kind=Change.Kind.UPDATED, after__has_key="stage_id")


def last_moves(changes: QuerySet[Change]) -> dict[int, datetime]:
    """A move that was undone does not count, and nor does the move back."""
    undos = Change.across_companies.filter(
        job_id=OuterRef("job_id"), user_id__isnull=False, after__has_key="stage_id"
    )
    standing = stage_moves(changes).filter(~Exists(undos))
    return dict(standing.values_list("record_id").annotate(Max("at")))


def old_arrivals(deal_ids: Collection[int]) -> dict[int, datetime]:
    return dict(Arrival.across_companies.filter(deal__in=deal_ids).values_list("deal", "at"))


def _arrivals(deal_ids: Collection[int]) -> dict[int, datetime]:
    recent = last_moves(Change.across_companies.filter(record_id__in=deal_ids))
    return old_arrivals(deal_ids) | recent


def _in_letter(event: Event, facts: Facts) -> set[str]:
    """The built-in rule's texts come with each request."""
    letter = facts.letters.get(event.subject_id or 0)
    return activity_in(f"{letter.subject} {letter.text}") if isinstance(letter, Letter) else set()


def _add_deals(contacts: Mapping[int, Facts], at_hand: Sequence[Deal]) -> None:
    """The database sums up the others, of which one customer may have thousands."""
    companies = {known.company.pk: known for known in contacts.values()}
    for stage in Stage.across_companies.filter(company__in=companies):
        companies[stage.company_id].add(stage)
    for deal in at_hand:
        if deal.contact_id and deal.contact_id in contacts:
            contacts[deal.contact_id].activity.known_deals[deal.contact_id].add(deal.pk)
    others: Any = Deal.across_companies.filter(contact__in=contacts)
    others = others.exclude(pk__in=[deal.pk for deal in at_hand]).values_list("contact", "stage")
    for contact_id, *share in others.annotate(Count("pk"), Sum("amount")):
        contacts[contact_id].activity.other_deals[contact_id].append(Share(*share))
