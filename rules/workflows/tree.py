"""A workflow's steps, as its `params` hold them: a list, in which a step may have further lists."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from rules.models.rule import BRANCH, WAIT

MAX_STEPS, MAX_NESTING = 50, 5
KEY = r"[a-z][a-z0-9_]{0,39}"
ACTION = "action"
THEN, ELSE, ON_FAILURE = BRANCHES = ("then", "else", "on_failure")

Step = dict[str, Any]
Node = dict[str, Any]  # a step's id, and the nodes of its branches

# By kind of step, all that it may have beside its key and name. The first tells the kind.
_PARTS = {
    ACTION: (ACTION, "delay", "conditions", "params", "message", "review", "announce", ON_FAILURE),
    BRANCH: (BRANCH, "delay", THEN, ELSE),
    WAIT: (WAIT, "timeout", THEN, ELSE),
}
WAIT_PARTS = ("trigger", "trigger_params", "stage_id", "conditions")
_TYPES = dict.fromkeys(("name", ACTION, "delay", "message", "timeout", "trigger"), str) | {
    **dict.fromkeys(("review", "announce"), bool),
    **dict.fromkeys((BRANCH, "conditions", *BRANCHES), list),
    **dict.fromkeys(("params", "trigger_params", WAIT), dict),
    "stage_id": int,
}


@dataclass(frozen=True, slots=True)
class Placed:
    """A step, with the ones that every run has come by before it."""

    step: Step
    before: tuple[Step, ...]
    within: tuple[str, ...]  # the keys of those in whose `then` it stands

    @property
    def key(self) -> str:
        return str(self.step["key"])


def kind_of(step: Step) -> str:
    return next(kind for kind in _PARTS if kind in step)


def walk(
    steps: Sequence[Step], before: tuple[Step, ...] = (), within: tuple[str, ...] = ()
) -> Iterator[Placed]:
    """In reading order. A failed step has no outputs, so it is not before its `on_failure`."""
    for step in steps:
        yield Placed(step, before, within)
        yield from walk(step.get(THEN, ()), (*before, step), (*within, step["key"]))
        yield from walk(step.get(ELSE, ()), (*before, step), within)
        yield from walk(step.get(ON_FAILURE, ()), before, within)
        before = (*before, step)


def by_key(steps: Sequence[Step]) -> dict[str, Step]:
    """All of them, in reading order."""
    return {placed.key: placed.step for placed in walk(steps)}


def numbered(steps: Sequence[Step]) -> dict[str, int]:
    """By key, the number that the pages give each."""
    return {key: number for number, key in enumerate(by_key(steps), 1)}


def pinned(steps: Sequence[Step], ids: Mapping[str, int]) -> list[Node]:
    """The tree without its content, for a run to keep. `ids` are the steps' rows, by key."""
    return [
        {"id": ids[step["key"]]}
        | {name: pinned(step[name], ids) for name in BRANCHES if name in step}
        for step in steps
    ]


def cleaned(steps: Any) -> list[Step]:
    """Checks shape and size, and leaves out what is empty. Errors are named `steps.KEY.PART`."""
    if not (isinstance(steps, list) and steps):
        raise refusal("steps", _("A workflow needs a list of at least one step."), "required")
    return _cleaned(steps, set(), 0)


def _cleaned(steps: list[Any], keys: set[str], depth: int) -> list[Step]:
    if depth > MAX_NESTING:
        message = _("Branches can be nested %(limit)d levels deep at most.")
        raise refusal("steps", message, "too_deep", limit=MAX_NESTING)
    result = []
    for given in steps:
        step = _cleaned_step(given, keys)
        branches = {n: _cleaned(step[n], keys, depth + 1) for n in BRANCHES if n in step}
        result.append(step | branches)
    return result


def _cleaned_step(given: Any, keys: set[str]) -> Step:
    key = given.get("key") if isinstance(given, dict) else None
    if not (isinstance(key, str) and re.fullmatch(KEY, key)):
        message = _("Each step needs a key of small letters, digits and “_”, such as “call_2”.")
        raise refusal("steps", message, "invalid_key")
    if key in keys:
        raise refusal(f"steps.{key}", _("Two steps have the key “%(key)s”."), "taken", key=key)
    keys.add(key)
    if len(keys) > MAX_STEPS:
        message = _("A workflow can have %(limit)d steps at most.")
        raise refusal("steps", message, "too_many_steps", limit=MAX_STEPS)
    if len(kinds := [kind for kind in _PARTS if kind in given]) != 1:
        message = _("A step has one of “action”, “if” and “wait_for”.")
        raise refusal(f"steps.{key}", message, "invalid_step")
    parts = {name: value for name, value in given.items() if name != "key"}
    step: Step = {"key": key} | _checked(parts, ("name", *_PARTS[kinds[0]]), f"steps.{key}")
    if WAIT in step:
        step[WAIT] = _checked(step[WAIT], WAIT_PARTS, f"steps.{key}.{WAIT}")
    required = (WAIT, "timeout") if kinds == [WAIT] else kinds
    if missing := [f"steps.{key}.{name}" for name in required if name not in step]:
        error = ValidationError(_("This field is required."), "required")
        raise ValidationError(dict.fromkeys(missing, error))
    return step


def _checked(given: Mapping[str, Any], allowed: Sequence[str], place: str) -> dict[str, Any]:
    for name, value in given.items():
        if name not in allowed:
            message = _("There is no parameter “%(name)s” here.")
            raise refusal(f"{place}.{name}", message, "unknown_parameter", name=name)
        if value is not None and type(value) is not _TYPES[name]:
            raise refusal(f"{place}.{name}", _("This is a value of the wrong kind."), "invalid")
    kept = {name: given[name] for name in allowed if given.get(name)}
    return {name: value for name, value in kept.items() if (name, value) != ("delay", "now")}
