"""Carries out an undo's steps, through the records' services and without publishing anything."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from firmspace.core.actor import Actor
from firmspace.events.records import Records, Write
from rules.undo.changes import SERVICES, as_edit
from rules.undo.planning import UndoStep


def carry_out(person: Actor, steps: Sequence[UndoStep]) -> None:
    steps = sorted(steps, key=lambda step: -step.change.pk)
    for kind, service in SERVICES.items():
        _restore(person, service, [s for s in steps if s.earlier and s.change.record_type == kind])
    for step in steps:
        if step.earlier is None:
            SERVICES[step.change.record_type].delete(_actor(person, step), step.record)


def _restore(person: Actor, service: Records[Any], steps: Sequence[UndoStep]) -> None:
    planned = {step.record.pk: copy(step.record) for step in steps}
    written: dict[int, set[str]] = defaultdict(set)  # by the jobs
    edits = []
    for step in steps:
        record = planned[step.record.pk]
        vars(record).update(edit := as_edit(step.earlier or {}, record))
        written[record.pk].update(step.change.after)
        edits.append((_actor(person, step), record.pk, edit))
    actors = {pk: actor for actor, pk, _edit in edits}
    stored = {record.pk: record for record in service.update_all(edits)}
    # A derived field that did not follow the job must not follow its undoing: a name that was
    # typed in full would lose the first name that a job had filled in beside it.
    repairs = []
    for pk, record in stored.items():
        if strayed := set(Write(person, record, planned[pk]).changed()) - written[pk]:
            repairs.append((actors[pk], pk, {name: getattr(planned[pk], name) for name in strayed}))
    service.update_all(repairs)


def _actor(person: Actor, step: UndoStep) -> Actor:
    """With the job's id, no rule takes the write for a person's work on the deal."""
    return replace(person, job_id=step.change.job_id, publishes=False)
