"""The events that a simulated job would announce, read from what it has done to the facts."""

from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from typing import Any

from firmspace.core.actor import Actor
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.crm.services import deals
from firmspace.events.models import Event
from firmspace.events.records import Write
from rules.actions import ALL_ACTIONS
from rules.actions.situation import Facts, Situation
from rules.engine.decision.facts.loading import Pair
from rules.models import Rule
from rules.triggers.records.changed import CHANGED, change_event, rows_in, watched_by
from rules.triggers.records.deals import ARRIVALS

ANNOUNCER = "announced_by"  # in the data of a simulated event: the name of the rule


def is_followed(writer: Rule) -> bool:
    """The facts show an edit of a deal or a contact, but no task and no new record."""
    return set(ALL_ACTIONS[writer.action].causes) <= {*ARRIVALS, *CHANGED}


def records_heard_of(pairs: Sequence[Pair]) -> list[Pair]:
    """For loading facts: each rule with its event's deal and customer, as subjects of their own."""
    rows = Deal.across_companies.filter(pk__in={event.deal_id for _rule, event in pairs})
    customers = dict(rows.values_list("pk", "contact"))
    return [
        (rule, Event(subject_type=kind, subject_id=pk, **{f"{kind}_id": pk}))
        for rule, event in pairs
        for kind, pk in {
            ("deal", event.deal_id),
            ("contact", event.contact_id),
            ("contact", customers.get(event.deal_id or 0)),
        }
        if pk
    ]


def before_the_effect(situation: Situation) -> list[Any]:
    return [copy_of(record) for record in (situation.deal, situation.contact) if record]


def announced(
    situation: Situation, before: Sequence[Any], listeners: Sequence[Rule]
) -> list[Event]:
    """Unnumbered. Call it once the effect is simulated."""
    events = [event for old in before for event in _events(old, situation.facts, listeners)]
    for event in events:
        event.company_id, event.at = situation.company.pk, situation.now
        event.depth, event.data[ANNOUNCER] = situation.event.depth + 1, situation.rule.name
    return events


def _events(old: Any, facts: Facts, listeners: Sequence[Rule]) -> Iterator[Event]:
    new = facts.get(type(old), old.pk)
    record = _with_relations(new, facts)
    if isinstance(old, Deal):
        yield from deals.events(Write(Actor(facts.company), record, _with_relations(old, facts)))
    for watched in dict.fromkeys(filter(None, map(watched_by, listeners))):
        if watched.kind == old._meta.model_name and watched.differs(vars(old), vars(new)):
            held = watched.held_in(vars(old)), watched.held_in(vars(new))
            yield change_event(record, watched.change(*held, rows_in(facts)))


def copy_of(record: Any) -> Any:
    record = copy(record)
    record.custom = deepcopy(record.custom)
    return record


def _with_relations(record: Any, facts: Facts) -> Any:
    """A copy that can be described without a query."""
    record = copy_of(record)
    if isinstance(record, Deal):
        record.stage = facts.get(Stage, record.stage_id) or Stage()
        record.owner = facts.team.user(record.owner_id)
        record.contact = facts.get(Contact, record.contact_id)
    return record
