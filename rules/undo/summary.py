"""An undo's plans for a page: all of them counted, and the newest in words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.events.models import Change
from firmspace.events.snapshots import plain
from firmspace.web.admin.history import entries
from rules.undo.changes import CUSTOM, values_in
from rules.undo.planning import UndoPlan, UndoStep
from rules.undo.undoing import CHUNK, next_steps, open_runs

SHOWN = 50


@dataclass(slots=True)
class UndoSummary:
    """A job that is undone in part counts on both sides."""

    undone: int = 0
    kept: int = 0
    next_steps: int = 0  # that wait, and are cancelled
    run_ids: set[int] = field(default_factory=set)  # that are under way, and stop
    some_undone: list[tuple[UndoPlan, list[str]]] = field(default_factory=list)
    some_kept: list[UndoPlan] = field(default_factory=list)


def summary_of(plans: Iterable[UndoPlan]) -> UndoSummary:
    summary, plans = UndoSummary(), iter(plans)
    while chunk := list(islice(plans, CHUNK)):
        undone, kept = [plan for plan in chunk if plan.steps], [p for p in chunk if p.kept]
        summary.undone += len(undone)
        summary.kept += len(kept)
        summary.next_steps += next_steps([plan.job for plan in undone]).count()
        runs = open_runs([plan.job for plan in undone])
        summary.run_ids.update(runs.values_list("pk", flat=True))
        summary.some_kept += kept[: SHOWN - len(summary.some_kept)]
        for plan in undone[: SHOWN - len(summary.some_undone)]:
            lines = [line for step in plan.steps for line in _in_words(step)]
            summary.some_undone.append((plan, lines))
    return summary


def _in_words(step: UndoStep) -> Iterator[str]:
    record = step.record
    words = {"kind": capfirst(record._meta.verbose_name), "record": one_line(str(record), 100)}
    if step.earlier is None:
        yield _("%(kind)s “%(record)s” is deleted.") % words
        return
    written = values_in(record, step.change.after)
    for name, value in step.earlier.items():
        now, then = (_value_in_words(step, name, each) for each in (written.get(name), value))
        words |= {"what": capfirst(step.labels[name]), "now": now, "then": then}
        yield _("%(kind)s “%(record)s”: %(what)s goes back from %(now)s to %(then)s.") % words


def _value_in_words(step: UndoStep, name: str, value: object) -> str:
    if name.startswith(CUSTOM):
        text = (_("yes") if value else _("no")) if isinstance(value, bool) else value
    else:
        fields = entries(step.record, [Change(after={name: plain(value)})])[0].fields
        text = fields[0][2] if fields else None
    return (
        _("(empty)") if text in (None, "") else _("“%(name)s”") % {"name": one_line(str(text), 100)}
    )
