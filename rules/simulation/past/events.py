"""Stored events in a form that is cheap to read, and small while its job waits."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import starmap
from typing import Any, cast

from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from firmspace.events.models import Event
from rules.models import Rule
from rules.simulation.past.reading import read_values
from rules.triggers import trigger_named
from rules.triggers.base import REQUEST

_COLUMNS = ("id", "at", "type", "subject_type", "subject_id", "deal_id", "stage_id", "contact_id")


@dataclass(slots=True)
class _Light:
    """Reads like an `Event`. Its data stays JSON text until a check asks for it."""

    pk: int
    at: datetime
    type: str
    subject_type: str
    subject_id: int | None
    deal_id: int | None
    stage_id: int | None
    contact_id: int | None
    depth: int
    text: str
    trace_id: str = ""  # only names a call to its receiver, and none is made
    parsed: Any = None

    @property
    def id(self) -> int:
        return self.pk

    @property
    def data(self) -> Any:
        if self.parsed is None:
            self.parsed = from_json(self.text)
        return self.parsed

    def remark(self, key: str) -> Any:
        return self.data.get(key) if key in self.text else None


light_event = cast(Callable[..., Event], _Light)  # the one way to make such a stand-in


def stored_events(rule: Rule, start: datetime, end: datetime) -> Iterator[Event]:
    """Those that the engine would have offered to this rule, in order."""
    trigger = trigger_named(rule.trigger)
    events = trigger.past_events(rule, start, end)
    rows = read_values(events.order_by("at", "pk"), *_COLUMNS, "depth", Cast("data", TextField()))
    found = starmap(light_event, rows)
    return found if trigger.is_asked_for else (e for e in found if not e.remark(REQUEST))


def shrunk(event: Event) -> Event:
    """For an event that will not be looked at for a while."""
    light: Any = event
    if isinstance(light, _Light):
        light.parsed = None
        return event
    values = (getattr(event, name) for name in (*_COLUMNS, "depth"))
    return light_event(*values, json.dumps(event.data))


def in_full(event: Event) -> Event:
    """For a row that points to it."""
    if isinstance(event, Event):
        return event
    return Event.new(**{name: getattr(event, name) for name in (*_COLUMNS, "depth", "data")})


def notional(at: datetime, subject_type: str, subject_id: int, number: int) -> Event:
    """Says only when, and about which record, an event may come about."""
    return light_event(number, at, "", subject_type, subject_id, None, None, None, 0, "{}")
