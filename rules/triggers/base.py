from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from django.db.models import Model, QuerySet

from firmspace.crm.models import CustomField
from firmspace.events.catalogue import EventType
from firmspace.events.models import Event
from rules.actions.params import Params
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip
from rules.models import Rule

REQUEST = "request"  # in the data of an event that someone has made up for one rule


class Trigger(EventType):
    """As it is, it hears the events of its name, and what they tell of stays true."""

    params: type[Params] = Params
    also_hears: tuple[str, ...] = ()
    needs: tuple[type[Model], ...] = ()  # what `still_holds` looks up, beside the event's records
    # It can be undone and happen again to the same record. Then only the newest job acts.
    is_reversible = False
    is_made_by_engine = False  # the engine publishes its events, and no service does
    is_asked_for = False  # it has no events but requests for a job

    @classmethod
    def of(cls, event_type: EventType) -> Self:
        return cls(event_type.name, event_type.phrase, event_type.groups)

    def in_words(self, rule: Rule) -> str:
        """Completes "When …", with the rule's parameters."""
        return str(self.phrase)

    def in_words_with(self, rule: Rule, definitions: Iterable[CustomField]) -> str:
        """The same with labels, for a trigger whose parameters can name a custom field."""
        return self.in_words(rule)

    def like(self, params: Mapping[str, Any]) -> str:
        """The trigger whose placeholders it has with these parameters."""
        return self.name

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        request = event.remark(REQUEST)
        return not request or request["rule_id"] == rule.pk

    def misfit(self, rule: Rule, event: Event) -> Skip | None:
        """Why an event that is meant for the rule is not what its parameters wait for."""
        return None

    def still_holds(self, situation: Situation) -> Skip | None:
        """Why a job that is due is about something that is no longer true. Makes no query."""
        return None

    def records_for(self, events: Sequence[Event]) -> Iterable[Model]:
        """Like `needs`, for rows that are read by id."""
        return ()

    def reports(self, company_id: int) -> QuerySet[Event]:
        """The events whose `data` can stand in for that of the next."""
        return Event.objects.of(company_id).filter(type=self.name)

    def past_events(self, rule: Rule, start: datetime, end: datetime) -> QuerySet[Event]:
        events = Event.objects.of(rule.company_id).filter(at__range=(start, end))
        events = events.filter(type__in=[self.name, *self.also_hears])
        return events.filter(stage_id=rule.stage_id) if rule.stage_id else events


def first_type(event: Event) -> str:
    """Of the event with which this one's chain began, or for which a request stands in."""
    origin = event.data.get("after") or event.data.get(REQUEST, {})
    return str(origin.get("first_type", event.type))


def happened_again(situation: Situation) -> bool:
    """It was undone and done anew, as when a deal comes back. That job takes this one's place."""
    event = situation.event
    key = situation.rule.pk, event.subject_id or 0, event.type
    newest = situation.facts.newest_events.get(key, event.pk)
    return bool(newest != event.pk and (newest > event.pk or REQUEST not in event.data))
