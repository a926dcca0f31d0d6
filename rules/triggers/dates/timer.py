"""A trigger that arises at some distance from a date of a record. Its event carries `timer`."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from django import forms
from django.db.models import Model
from django.utils.translation import gettext_lazy as _

from firmspace.billing.models import Document, DocumentStatus
from firmspace.crm.kinds import as_date
from firmspace.crm.models import Contact, Deal, Stage, Task
from firmspace.events.models import Change, Event
from firmspace.events.records import Write
from rules.actions.situation import Facts, Situation
from rules.actions.verdicts import Skip
from rules.models import Rule
from rules.triggers.base import Trigger
from rules.triggers.dates.schedule import Reading, Schedule, stamp
from rules.triggers.sequences import FOLLOWING

History = dict[int, list[Reading]]  # by record
Moved = tuple[str, int, Reading]  # a date's path, its record's id, and its new value

ALWAYS = datetime.min.replace(tzinfo=UTC)
# By the group with which a date's path begins.
MODELS: dict[str, Any] = {"deal": Deal, "task": Task, "document": Document, "customer": Contact}
_OPEN_DOCUMENT = (DocumentStatus.DRAFT, DocumentStatus.SENT, DocumentStatus.OVERDUE)
FINISHED = {
    "deal": _("The deal has been closed."),
    "task": _("The task is done."),
    "document": _("The document is no longer open."),
}


class TimerTrigger(Trigger, ABC):
    """For a date that its record holds, `dates` and `schedule` are all that it takes."""

    dates: tuple[str, ...] = ()  # the paths that it can watch; "deal.custom" is all custom ones
    date_changed = _("The date has been changed.")
    is_made_by_engine = True

    def __init_subclass__(cls) -> None:
        if unknown := [path for path in cls.dates if path.partition(".")[0] not in MODELS]:
            raise TypeError(f"The dates {unknown} do not begin with one of {list(MODELS)}.")

    @abstractmethod
    def schedule(self, params: Mapping[str, Any]) -> Schedule: ...

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        if not (timer := event.data.get("timer")):
            return super().is_meant_for(rule, event)
        watched = self.schedule(rule.trigger_params).field
        return (timer["rule_id"], timer["field"]) == (rule.pk, watched)

    def still_holds(self, situation: Situation) -> Skip | None:
        event, record = situation.event, situation.subject
        if record is None:
            return None
        timer = event.data.get("timer")  # a request has none
        if timer and stamp(self.value(timer["field"], record, situation.facts)) != timer["stamp"]:
            return Skip("no_longer_true", str(self.date_changed))
        if event.type in FOLLOWING and isinstance(record, Deal):
            return None  # the step before may be the one that closed it
        stage = situation.facts.get(Stage, record.stage_id) if isinstance(record, Deal) else None
        if is_finished(situation.rule, record, stage):
            return Skip("no_longer_true", str(FINISHED[event.subject_type]))
        return None

    def records_for(self, events: Sequence[Event]) -> Iterable[Model]:
        companies = {event.company_id for event in events if event.subject_type == "deal"}
        return Stage.across_companies.filter(company__in=companies)

    # A trigger whose date is not on its record overrides the rest, as `deal_idle` does.

    def value(self, field: str, record: Any, facts: Facts) -> date | None:
        return date_in(vars(record), field)

    def values(self, field: str, records: Sequence[Any]) -> dict[int, date | None]:
        """By record, for a caller that has no facts."""
        return {record.pk: date_in(vars(record), field) for record in records}

    def moved_by(self, write: Write[Any], now: datetime) -> Iterator[Moved]:
        """Makes no query."""
        new, old, actor = vars(write.record), vars(write.old) if write.old else {}, write.actor
        for path in (path for path in self.dates if isinstance(write.record, model_of(path))):
            names = new.get("custom", {}) | old.get("custom", {})
            for field in [f"{path}.{n}" for n in names] if path.endswith(".custom") else [path]:
                if (value := date_in(new, field)) != date_in(old, field):
                    catches_up = actor.publishes and actor.job_id is None
                    yield field, write.record.pk, Reading(value, now, catches_up)

    def remember(self, writes: Sequence[Write[Any]], now: datetime) -> None:
        """Store what `values` will need to know of these writes."""

    def history(self, field: str, company_id: int) -> History:
        """All that the date has been. No event is stored for that, so it is read from changes."""
        model, column = model_of(field), field.split(".")[1]
        history: History = defaultdict(list)
        for change in changes_in_order(company_id, [model._meta.model_name]):
            known = history[change.record_id]
            if not known and column in change.before:
                known.append(Reading(date_in(change.before, field), ALWAYS))
            note_date(known, field, change)
        for pk, value in model.objects.of(company_id).values_list("pk", column).iterator():
            if not history.get(pk) and (day := date_in({column: value}, field)):
                history[pk] = [Reading(day, ALWAYS)]
        return history

    def rewind(self, facts: Facts, record_id: int, history: History, moment: datetime) -> None:
        """Make `value` find what the date was at a past moment."""


def model_of(field: str) -> Any:
    return MODELS[field.partition(".")[0]]


def is_finished(rule: Rule, record: Any, stage: Stage | None) -> bool:
    """Nothing is left to be reminded of. A rule that names a closed stage does want its deals."""
    match record:
        case Deal():
            return stage is None or (stage.kind != Stage.Kind.OPEN and stage.pk != rule.stage_id)
        case Task():
            return record.done
        case Document():
            return record.status not in _OPEN_DOCUMENT
    return False


def date_in(values: Mapping[str, Any], field: str) -> date | None:
    """Among a record's fields, or in a snapshot of them."""
    _group, column, *custom = field.split(".", 2)
    if not custom:
        day: date | None = model_of(field)._meta.get_field(column).to_python(values.get(column))
        return day
    try:
        return as_date(values.get(column, {}).get(custom[0]))
    except ValueError:
        return None


def changes_in_order(company_id: int, kinds: list[str]) -> Iterator[Change]:
    return Change.objects.of(company_id).filter(record_type__in=kinds).order_by("pk").iterator()


def note_date(known: list[Reading], field: str, change: Change) -> None:
    if field.split(".")[1] in change.after or change.kind == Change.Kind.DELETED:
        extend(known, date_in(change.after, field), change)


def extend(known: list[Reading], value: date | None, change: Change) -> None:
    """A change does not say if an import kept rules off, so all but a rule's writes catch up."""
    if not known or known[-1].value != value:
        known.append(Reading(value, change.at, change.job_id is None))


def include_past() -> forms.Field:
    """The parameter that goes into `Schedule.include_past`."""
    return forms.BooleanField(
        label=_("Also for the past"),
        required=False,
        help_text=_("When the rule starts, it also acts on open records whose time has gone by."),
    )
