"""Saving a workflow: each step is checked and stored as a rule of its own."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from firmspace.events.records import Records, Write
from rules.actions import ACTIONS, ALL_ACTIONS
from rules.authoring.action_checks import unknown_action
from rules.authoring.proofreading import check_conditions
from rules.engine.enqueue import signals
from rules.language.conditions import fields_in, validate_conditions
from rules.language.placeholders import OUTPUTS
from rules.language.syntax import paths_in
from rules.models import Mode, Rule
from rules.models.rule import BRANCH, WAIT
from rules.triggers import can_be_awaited
from rules.triggers.chains import data_trigger
from rules.workflows import tree
from rules.workflows.steps import outputs_of, row_values, stored_steps
from rules.workflows.stopping import pass_over, stop_all
from rules.workflows.tree import ACTION, Placed, kind_of

# By kind of step, the parts that have another name than their column.
_PARTS = {
    ACTION: {},
    BRANCH: {"conditions": BRANCH},
    WAIT: {"delay": "timeout", "stage": f"{WAIT}.stage_id"}
    | {name: f"{WAIT}.{name}" for name in ("trigger", "trigger_params", "conditions")},
}


def check(service: Records[Rule], write: Write[Rule]) -> None:
    """Leaves the workflow's `params` as its steps will store them. Names every step at fault."""
    workflow, given = write.record, write.record.params
    for name, unset in ("delay", "now"), ("message", ""):
        if getattr(workflow, name) != unset:
            raise refusal(name, _("In a workflow, each step has this for itself."), "not_here")
    if not (isinstance(given, dict) and given.keys() <= {"steps", "exit_when"}):
        raise refusal("params", _("A workflow has “steps” and “exit_when”."), "invalid")
    steps, exit_when = tree.cleaned(given.get("steps")), given.get("exit_when") or []
    workflow.params = {"steps": steps} | ({"exit_when": exit_when} if exit_when else {})
    errors: dict[str, Any] = {}
    like, (rows, _deleted) = data_trigger(workflow), stored_steps(workflow)
    for placed in tree.walk(steps):
        try:
            _check_step(service, write, placed, like, rows.get(placed.key))
        except ValidationError as error:
            errors |= _named(error, placed)
    try:
        validate_conditions(exit_when)
        check_conditions(workflow.exit_rule())
    except ValidationError as error:
        errors["exit_when"] = next(iter(error.update_error_dict({}).values()))
    if errors:
        raise ValidationError(errors)


def store(service: Records[Rule], write: Write[Rule]) -> None:
    """In the transaction that stores the workflow. The company's lock comes last."""
    workflow, actor = write.record, write.actor
    like, (rows, deleted) = data_trigger(workflow), stored_steps(workflow)
    wanted = {p.key: row_values(workflow, p, like) for p in tree.walk(workflow.steps)}
    gone = {"mode": Mode.OFF, "archived_at": timezone.now()}
    edits = [(actor, row.pk, gone) for row in deleted]
    edited = service.update_all(edits + [(actor, r.pk, wanted[key]) for key, r in rows.items()])
    new = [values for key, values in wanted.items() if key not in rows]
    service.create_all([(actor, Rule(workflow=workflow, **values)) for values in new])
    if write.old and workflow.mode == Mode.OFF:
        stop_all(workflow)
    pass_over(deleted)
    kept = [row for row in edited if not row.archived_at]
    signals.forget([row for row in kept if _awaited(row) != _awaited(rows[row.step_key])])


def _awaited(row: Rule) -> tuple[object, ...]:
    return (row.trigger, row.trigger_params, row.stage_id) if row.action == WAIT else ()


def _check_step(
    service: Records[Rule], write: Write[Rule], placed: Placed, like: str, stored: Rule | None
) -> None:
    step, values = placed.step, row_values(write.record, placed, like)
    if ACTION in step and step[ACTION] not in ACTIONS:
        raise unknown_action(step[ACTION])
    row = service.validate(write.actor, stored, **values)
    if WAIT in step and not can_be_awaited(row.trigger):
        raise refusal("trigger", _("A workflow cannot wait for this."), "not_awaitable")
    _check_outputs(row, placed)
    holder, name = (step[WAIT], "trigger_params") if WAIT in step else (step, "params")
    holder[name] = getattr(row, name)
    if not holder[name]:
        del holder[name]


def _check_outputs(row: Rule, placed: Placed) -> None:
    known = tuple(f"{each.path}." for step in placed.before for each in outputs_of(step))
    uses = {"message": _paths(row.message), "params": _paths(row.params)}
    read = ALL_ACTIONS[row.action].paths_read(row.params)
    uses |= {f"params.{name}": iter([path]) for name, path in read.items()}
    for name, paths in (uses | {"conditions": iter(fields_in(row.conditions))}).items():
        for path in paths:
            if path.partition(".")[0] == OUTPUTS and not f"{path}.".startswith(known):
                message = _("“%(path)s” is no output of a step that is sure to come before.")
                raise refusal(name, message, "unknown_output", path=path)


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        with suppress(ValidationError):  # a parameter that is no message
            yield from paths_in(value)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths(each)


def _named(error: ValidationError, placed: Placed) -> dict[str, Any]:
    parts, named = _PARTS[kind_of(placed.step)], {}
    for field, errors in error.update_error_dict({}).items():
        column, dot, rest = field.partition(".")
        named[f"steps.{placed.key}.{parts.get(column, column)}{dot}{rest}"] = errors
    return named
