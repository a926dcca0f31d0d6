"""Nobody has worked on a deal for some days. Its last touch counts as one more date of the deal."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from django import forms
from django.db.models import Model
from django.utils.translation import gettext_lazy as _, ngettext

from firmspace.billing.models import Document
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Note, Task
from firmspace.events.catalogue import DEAL_CREATED
from firmspace.events.models import Change, Event
from firmspace.events.records import Write
from firmspace.mail.models import Message
from rules.actions.params import Params
from rules.actions.situation import Facts
from rules.models import Rule, Touch
from rules.triggers.dates import timer
from rules.triggers.dates.schedule import Reading, Schedule

TOUCHED = "deal.touched"
WORK: dict[str, Any] = {"task": Task, "note": Note, "message": Message, "document": Document}


class IdleParams(Params):
    days = forms.IntegerField(
        label=_("Idle for (days)"),
        min_value=1,
        max_value=3650,
        help_text=_("Idle means: no edit, note, task or e-mail, other than those of rules."),
    )
    include_past = timer.include_past()


class DealIdle(timer.TimerTrigger):
    params = IdleParams
    date_changed = _("Someone has worked on the deal since.")

    def schedule(self, params: Mapping[str, Any]) -> Schedule:
        return Schedule(TOUCHED, params["days"], None, params.get("include_past", False))

    def in_words(self, rule: Rule) -> str:
        n = rule.trigger_params["days"]
        words = ngettext("a deal is idle for %(n)d day", "a deal is idle for %(n)d days", n)
        return words % {"n": n}

    def records_for(self, events: Sequence[Event]) -> Iterable[Model]:
        touches = Touch.across_companies.filter(deal__in={event.deal_id for event in events})
        return [*super().records_for(events), *touches]

    def value(self, field: str, record: Any, facts: Facts) -> date | None:
        return touch.at if (touch := facts.get(Touch, record.pk)) else record.created_at

    def values(self, field: str, records: Sequence[Any]) -> dict[int, date | None]:
        touches = Touch.across_companies.filter(deal__in=records).values_list("deal", "at")
        return {deal.pk: deal.created_at for deal in records} | dict(touches)

    def moved_by(self, write: Write[Any], now: datetime) -> Iterator[timer.Moved]:
        if _is_new_deal(write):
            catches_up = write.actor.publishes and write.actor.job_id is None
            since = write.record.worked_on_at or write.record.created_at
            yield TOUCHED, write.record.pk, Reading(since, now, catches_up)
        elif deal_id := _touched_deal(write):
            yield TOUCHED, deal_id, Reading(_time_of(write, now), now)

    def remember(self, writes: Sequence[Write[Any]], now: datetime) -> None:
        touched = {pk: write for write in writes if (pk := _touched_deal(write))}
        touches = [
            Touch(deal_id=pk, company_id=write.actor.company.pk, at=_time_of(write, now))
            for pk, write in sorted(touched.items())
        ]
        Touch.across_companies.bulk_create(
            touches, update_conflicts=True, unique_fields=["deal"], update_fields=["at"]
        )

    def history(self, field: str, company_id: int) -> timer.History:
        history: timer.History = defaultdict(list)
        deal_of = dict(_deals_before_any_change(company_id))
        for change in timer.changes_in_order(company_id, ["deal", *WORK]):
            deal_id, key = change.record_id, (change.record_type, change.record_id)
            if change.record_type != "deal":
                deal_id = deal_of[key] = change.after.get("deal_id", deal_of.get(key))
            if deal_id:
                note_touch(history[deal_id], change)
        last_touches = dict(Touch.objects.of(company_id).values_list("deal", "at"))
        for pk, created in Deal.objects.of(company_id).values_list("pk", "created_at").iterator():
            if not (known := history[pk]):
                known.append(Reading(last_touches.get(pk, created), timer.ALWAYS))
        return history

    def rewind(
        self, facts: Facts, record_id: int, history: timer.History, moment: datetime
    ) -> None:
        if readings := history.get(record_id):
            last = readings[max(bisect_right(readings, moment, key=lambda r: r.at) - 1, 0)]
            facts.records["touch"] = {record_id: Touch(deal_id=record_id, at=last.value)}  # type: ignore[misc]


DEAL_IDLE = DealIdle("deal.idle", _("a deal is idle"), DEAL_CREATED.groups)


def is_touch(record_type: str, values: Mapping[str, Any], writer: Actor | Change) -> bool:
    """Whether a write is work on its deal. A rule's is not, or a nudge would reset its clock."""
    if writer.job_id is not None or values.get("automatic"):  # an out-of-office, or a bounce
        return False
    if record_type in ("task", "note", "document"):
        return writer.user_id is not None  # not the daily run
    return record_type in ("deal", "message")


def note_touch(known: list[Reading], change: Change) -> None:
    """Of a change of the deal, or of one of its tasks, notes, mails and documents."""
    match change.record_type, change.kind:
        case "deal", Change.Kind.CREATED:
            timer.extend(known, datetime.fromisoformat(change.after["created_at"]), change)
        case "deal", Change.Kind.DELETED:
            timer.extend(known, None, change)
        case record_type, kind if kind != Change.Kind.DELETED:
            if is_touch(record_type, change.after, change):
                timer.extend(known, change.at, change)


def _touched_deal(write: Write[Any]) -> int | None:
    record, actor = write.record, write.actor
    if _is_new_deal(write):
        return record.pk if record.worked_on_at else None
    if actor.synced_from:  # what is news from another CRM, a person has done there
        if not (actor.publishes and isinstance(record, Deal | Task)):
            return None
    elif not is_touch(record._meta.model_name, vars(record), actor):
        return None
    if isinstance(record, Message) and not actor.publishes:
        return None  # old mail, from a mailbox that has just been connected
    deal_id: int | None = record.pk if isinstance(record, Deal) else record.deal_id
    return deal_id


def _time_of(write: Write[Any], now: datetime) -> datetime:
    worked_on_at: datetime | None = write.record.worked_on_at if _is_new_deal(write) else None
    return worked_on_at or write.actor.synced_from or now


def _is_new_deal(write: Write[Any]) -> bool:
    return write.old is None and isinstance(write.record, Deal)


def _deals_before_any_change(company_id: int) -> Iterator[tuple[tuple[str, int], Any]]:
    """The deal of each task, note, mail and document. The last word on each is the earliest."""
    for kind, model in WORK.items():
        rows = model.objects.of(company_id).exclude(deal=None).values_list("pk", "deal")
        yield from (((kind, pk), deal_id) for pk, deal_id in rows.iterator())
    moves = Change.objects.of(company_id).filter(record_type__in=WORK, before__has_key="deal_id")
    for kind, pk, before in moves.order_by("-pk").values_list("record_type", "record_id", "before"):
        yield (kind, pk), before["deal_id"]
