"""The events that a person would expect of writes that published none, and why there was none."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from firmspace.crm.models import Deal, Stage
from firmspace.events import catalogue
from firmspace.events.models import Change, Event
from rules.language.watched import CHANGE, held_by
from rules.models import Mode, Rule
from rules.simulation.past.changes import changes_in, edits_of
from rules.triggers.records.changed import watched_by
from rules.triggers.records.deals import CLOSING_KINDS

WRITE = "write"  # in the data of such an event: its stored change


def unheard_events(
    deal: Deal, rules: Sequence[Rule], events: Sequence[Event], limit: int
) -> list[Event]:
    """Unsaved, and as far back as the latest stored `events` go, if the `limit` has cut those."""
    changes = Change.objects.of(deal.company_id)
    if len(events) == limit:
        changes = changes.filter(at__gt=events[-1].at)
    moves = _moves(deal, events, changes, limit)
    return [*moves, *_changed_fields(deal, rules, events, changes, limit)]


def why_unheard(event: Event, rule: Rule) -> str:
    """The `rule` is as it was then."""
    change = event.data[WRITE]
    if change.announced and rule.mode == Mode.OFF:
        return _("The rule was switched off.")
    if change.announced:
        return _("The rule had another trigger then.")
    if change.is_undo:
        return _("An undo did this, and an undo sets off no rule.")
    if change.job_id:
        return _("A rule did this, and it did not let other rules hear what it changes.")
    return _("An import did this, without setting off rules.")


def _moves(
    deal: Deal, events: Sequence[Event], changes: QuerySet[Change], limit: int
) -> Iterator[Event]:
    changes = changes.filter(record_type="deal", record_id=deal.pk)
    entries = [event for event in events if event.type == catalogue.STAGE_ENTERED.name]
    heard = {(event.trace_id, event.stage_id): event.at for event in reversed(entries)}
    stages = Stage.objects.of(deal.company_id).in_bulk()
    for change in changes.filter(after__has_key="stage_id").order_by("-pk")[:limit]:
        # A rule's move has the trace of the event before it; a move's own event comes after it.
        if (at := heard.get((change.trace_id, change.after["stage_id"]))) and at >= change.at:
            continue
        stage = stages.get(change.after["stage_id"], Stage(name=_("(a deleted stage)")))
        types = [name for name, kind in CLOSING_KINDS.items() if kind == stage.kind]
        types += [catalogue.DEAL_CREATED.name] if change.kind == Change.Kind.CREATED else []
        data = {"stage": {"name": stage.name}, WRITE: change}
        for name in (catalogue.STAGE_ENTERED.name, *types):
            yield Event(type=name, at=change.at, data=data)


def _changed_fields(
    deal: Deal,
    rules: Sequence[Rule],
    events: Sequence[Event],
    changes: QuerySet[Change],
    limit: int,
) -> Iterator[Event]:
    """A changed field makes an event only if a rule watches it at that moment."""
    told = [(event, event.data[CHANGE]) for event in reversed(events) if CHANGE in event.data]
    heard = {(e.trace_id, change["field"], str(held_by(change))): e.at for e, change in told}
    for watched, trigger in {watched_by(rule): rule.trigger for rule in rules}.items():
        if watched is None:
            continue
        edits = (changes & edits_of(watched, deal.company_id)).order_by("-pk")
        edits = edits.filter(record_id=deal.pk if watched.kind == "deal" else deal.contact_id or 0)
        for edit, data in changes_in(edits[:limit], watched, deal.company_id):
            at = heard.get((edit.trace_id, watched.path, str(held_by(data[CHANGE]))))
            if at is None or at < edit.at:
                yield Event(type=trigger, at=edit.at, data=data | {WRITE: edit})
