"""What a watched field has been, read from the stored changes. Those need no rule to exist."""

from collections.abc import Container, Iterator
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from firmspace.crm.describe import Data
from firmspace.events.models import Change
from rules.language.watched import CHANGE, Watched
from rules.models import Rule
from rules.simulation.past.events import notional
from rules.simulation.world import Phase, RuleStep
from rules.triggers.chains import first_of
from rules.triggers.records.changed import watched_by
from rules.triggers.records.changed_params import SIDES, referable

# Of a change from before that was noted, only a job's is known to have been quiet.
_HEARD = Q(announced=True) | Q(announced=None, job_id=None)


def edits_of(watched: Watched, company_id: int) -> QuerySet[Change]:
    """Those that touch its column."""
    edits = Change.objects.of(company_id).filter(record_type=watched.kind, kind=Change.Kind.UPDATED)
    return edits.filter(after__has_key=watched.column)


def changes_in(
    edits: QuerySet[Change], watched: Watched, company_id: int
) -> Iterator[tuple[Change, Data]]:
    """Each edit that has changed the field, with the data of its event."""
    rows = referable(watched, company_id)
    for edit in edits.iterator():
        if watched.differs(edit.before, edit.after):
            held = watched.held_in(edit.before), watched.held_in(edit.after)
            yield edit, watched.change(*held, lambda _model, pk: rows.get(pk))


def change_steps(
    rule: Rule, watched: Watched, start: datetime, end: datetime, undone_jobs: Container[int]
) -> Iterator[RuleStep]:
    """Like a timer's, each event is made from its record as that was then."""
    edits = edits_of(watched, rule.company_id).filter(_HEARD, at__range=(start, end))
    for edit, data in changes_in(edits.order_by("at", "pk"), watched, rule.company_id):
        if edit.job_id not in undone_jobs:
            stub = notional(edit.at, watched.kind, edit.record_id, edit.pk)
            stub.data.update(data)
            yield RuleStep(edit.at, Phase.TIMER, edit.pk, rule, stub)


def supposed_change(rule: Rule, record: Any, *, as_wanted: bool = False) -> Data:
    """As if the field that the rule or its sequence watches had just got the value that it has.

    It comes from the rule's `from`, or else from its value before. `as_wanted`, it goes to `to`.
    """
    first = first_of(rule)
    if record is None or (watched := watched_by(first)) is None:
        return {}
    rows, params = referable(watched, rule.company_id), first.trigger_params
    edits = edits_of(watched, rule.company_id).filter(record_id=record.pk).order_by("-pk")
    last = next((edit for edit in edits if watched.differs(edit.before, edit.after)), None)
    held = watched.held_in(last.before if last else {}), watched.held_in(vars(record))
    data = watched.change(*held, lambda _model, pk: rows.get(pk))
    for name in SIDES if as_wanted else ["from"]:
        if not watched.matches(data[CHANGE][SIDES[name]], params.get(name)):
            data[CHANGE][SIDES[name]] = params[name]
    return data
