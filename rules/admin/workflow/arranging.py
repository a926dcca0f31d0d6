"""Adding, moving, copying and deleting the steps of a draft."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from django.core.exceptions import BadRequest, ValidationError
from django.utils.translation import gettext as _

from firmspace.events.catalogue import MESSAGE_RECEIVED
from rules.actions import ACTIONS
from rules.admin.workflow.draft import EditorDraft
from rules.language.placeholders import OUTPUTS
from rules.models.rule import BRANCH, WAIT
from rules.workflows import tree
from rules.workflows.steps import KEY_STEMS
from rules.workflows.tree import ACTION, BRANCHES, ELSE, ON_FAILURE, THEN, Step, walk


class StepPlace(NamedTuple):
    """A gap between steps. The workflow's own list has no parent and no branch."""

    parent: str
    branch: str
    number: int  # of the steps before it in that list

    def __str__(self) -> str:
        return f"{self.parent}-{self.branch}-{self.number}"

    @classmethod
    def parse(cls, text: str) -> "StepPlace":
        if not (match := re.fullmatch(r"(\w*)-(\w*)-([0-9]{1,2})", text)):
            raise BadRequest("This is no place in a workflow.")
        return cls(match[1], match[2], int(match[3]))

    def next(self) -> "StepPlace":
        return self._replace(number=self.number + 1)


def branches_of(step: Step) -> tuple[str, ...]:
    """Those that are drawn."""
    if ACTION in step:
        return (ON_FAILURE,) if ON_FAILURE in step else ()
    return THEN, ELSE


class Arrangement:
    def __init__(self, draft: EditorDraft) -> None:
        self.draft = draft

    def step(self, key: str) -> Step:
        for placed in walk(self.draft.steps):
            if placed.key == key:
                return placed.step
        raise BadRequest("The draft has no such step.")

    def place_of(self, key: str) -> StepPlace:
        step = self.step(key)
        return next(place for place, _depth, after in _gaps(self.draft.steps) if after is step)

    def depth_of(self, place: StepPlace) -> int:
        if not place.parent:
            return 0
        parent = self.step(place.parent)
        return 1 + next(depth for _gap, depth, after in _gaps(self.draft.steps) if after is parent)

    def targets(self, key: str) -> list[StepPlace]:
        """In reading order, where the step fits with its branches, and also where it is."""
        step = self.step(key)
        own, room = {placed.key for placed in walk([step])}, tree.MAX_NESTING - _height(step)
        here = self.place_of(key)
        return [
            place
            for place, depth, _after in _gaps(self.draft.steps)
            if (depth <= room and place.parent not in own) or place in (here, here.next())
        ]

    def add(self, place: StepPlace, kind: str) -> str:
        """`kind` is an action's name, `if` or `wait_for`. Returns the new step's key."""
        step: Step
        if kind == BRANCH:
            step = {BRANCH: []}
        elif kind == WAIT:
            step = {WAIT: {"trigger": MESSAGE_RECEIVED.name}, "timeout": "3d"}
        elif kind in ACTIONS:
            fields = ACTIONS[kind].params.base_fields.items()
            usual = {name: field.initial for name, field in fields if field.initial}
            step = {ACTION: kind} | ({"params": usual} if usual else {})
        else:
            raise BadRequest("There is no such kind of step.")
        return self.insert(place, step | {"key": self._new_key(KEY_STEMS.get(kind, kind))})

    def copy(self, key: str) -> dict[str, str]:
        """Right after the original. Returns the new key for each old one."""
        original = self.step(key)
        new = {p.key: self._new_key(re.sub(r"_\d+$", "", p.key)) for p in walk([original])}
        # Within the copy, outputs are those of the copied steps.
        outputs = rf"(?<=\b{OUTPUTS}\.)({'|'.join(new)})(?=\.)"
        step = json.loads(re.sub(outputs, lambda found: new[found[0]], json.dumps(original)))
        for placed in list(walk([step])):
            placed.step["key"] = new[placed.key]
        self.insert(self.place_of(key).next(), step)
        return new

    def move(self, key: str, target: StepPlace) -> None:
        if target not in self.targets(key):
            raise ValidationError(_("The step does not fit there."), "does_not_fit")
        here = self.place_of(key)
        is_further_down = target[:2] == here[:2] and target.number > here.number
        step = self._list_at(here).pop(here.number)
        self._list_at(target).insert(target.number - is_further_down, step)
        self._tidy()

    def neighbour(self, key: str, *, down: bool) -> StepPlace | None:
        """The next gap as one reads, which leads into branches and out of them."""
        targets, here = self.targets(key), self.place_of(key)
        position = targets.index(here.next()) + 1 if down else targets.index(here) - 1
        return targets[position] if 0 <= position < len(targets) else None

    def remove(self, key: str) -> tuple[StepPlace, Step]:
        place = self.place_of(key)
        step = self._list_at(place).pop(place.number)
        self._tidy()
        return place, step

    def insert(self, place: StepPlace, step: Step) -> str:
        if len([*walk(self.draft.steps), *walk([step])]) > tree.MAX_STEPS:
            message = _("A workflow can have %(limit)d steps at most.")
            raise ValidationError(message, "too_many_steps", {"limit": tree.MAX_STEPS})
        if self.depth_of(place) + _height(step) > tree.MAX_NESTING:
            message = _("Branches can be nested %(limit)d levels deep at most.")
            raise ValidationError(message, "too_deep", {"limit": tree.MAX_NESTING})
        self._list_at(place).insert(place.number, step)
        return str(step["key"])

    def _list_at(self, place: StepPlace) -> list[Step]:
        if not place.parent:
            return self.draft.steps
        parent = self.step(place.parent)
        if place.branch not in ((ON_FAILURE,) if ACTION in parent else (THEN, ELSE)):
            raise BadRequest("The step has no such branch.")
        steps: list[Step] = parent.setdefault(place.branch, [])
        return steps

    def _tidy(self) -> None:
        """A stored workflow has no empty lists, and the draft is compared with it."""
        for placed in list(walk(self.draft.steps)):
            for name in BRANCHES:
                if placed.step.get(name) == []:
                    del placed.step[name]

    def _new_key(self, stem: str) -> str:
        keys = (stem if number == 1 else f"{stem[:35]}_{number}" for number in count(1))
        self.draft.keys.append(next(key for key in keys if key not in self.draft.keys))
        return self.draft.keys[-1]


def _gaps(
    steps: list[Step], parent: str = "", branch: str = "", depth: int = 0
) -> Iterator[tuple[StepPlace, int, Step | None]]:
    """In reading order, each with its depth and the step that follows it."""
    for number, step in enumerate(steps):
        yield StepPlace(parent, branch, number), depth, step
        for name in branches_of(step):
            yield from _gaps(step.get(name, []), step["key"], name, depth + 1)
    yield StepPlace(parent, branch, len(steps)), depth, None


def _height(step: Step) -> int:
    return max(depth for _place, depth, _after in _gaps([step]))
