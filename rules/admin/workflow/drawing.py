"""A draft as cards, branches and the gaps between them, for the templates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from rules.actions import ACTIONS
from rules.admin.workflow import captions
from rules.admin.workflow.arranging import Arrangement, StepPlace, branches_of
from rules.admin.workflow.captions import Caption
from rules.admin.workflow.commands import Scene
from rules.admin.workflow.editing import (
    EXIT_CARD,
    SETTINGS_CARD,
    START_CARD,
    Editing,
    Faults,
    card_of,
)
from rules.admin.workflow.forms import CardForm
from rules.models.rule import BRANCH, WAIT
from rules.workflows.counts import RunCount, step_counts
from rules.workflows.tree import MAX_NESTING, ON_FAILURE, Step, kind_of, numbered
from rules.workflows.wording import Wording, branch_label


@dataclass(slots=True)
class Card:
    id: str
    kind: str
    caption: Caption
    errors: list[str]
    form: CardForm | None  # if it is open
    key: str = ""
    number: int = 0
    counts: list[tuple[str, RunCount]] = field(default_factory=list)
    branches: list["DrawnBranch"] = field(default_factory=list)
    can_catch: bool = False  # it can be given steps for a failure


@dataclass(frozen=True, slots=True)
class Gap:
    place: StepPlace
    is_target: bool  # of the step that is being moved
    kinds: Sequence[tuple[str, str, str]]  # if a step is being chosen here: name, icon, label


@dataclass(frozen=True, slots=True)
class DrawnBranch:
    name: str
    label: str
    rows: list[tuple[Gap, Card | None]]  # the last gap has no card after it


class Drawing:
    def __init__(self, editing: Editing, scene: Scene, faults: Faults) -> None:
        self.editing, self.draft, self.scene, self.faults = editing, editing.draft, scene, faults
        self.wording = Wording(editing.request.company)
        self.workflow = self.draft.as_rule(editing.request.company)
        self.numbers = numbered(self.draft.steps)
        self.counts = step_counts(editing.saved) if editing.saved else {}
        self.targets: set[StepPlace] = set()
        if scene.moving:
            steps = Arrangement(self.draft)
            here = steps.place_of(scene.moving)
            self.targets = set(steps.targets(scene.moving)) - {here, here.next()}

    def context(self) -> dict[str, Any]:
        is_busy = self.draft.open_card or self.scene.choosing  # the notice would be in the way
        deleted = None if is_busy else self.draft.deleted
        return {
            "start": self._card(START_CARD),
            "trunk": self._branch(self.draft.steps, None, "", 0),
            "beside": [self._card(EXIT_CARD), self._card(SETTINGS_CARD)],
            "deleted": deleted and self.wording.title(deleted["step"]),
        }

    def _branch(self, steps: list[Step], parent: Step | None, name: str, depth: int) -> DrawnBranch:
        key, label = (parent["key"], branch_label(parent, name)) if parent else ("", "")
        cards = [*(self._step(step, depth) for step in steps), None]
        rows = [(self._gap(StepPlace(key, name, n), depth), card) for n, card in enumerate(cards)]
        return DrawnBranch(name, label, rows)

    def _gap(self, place: StepPlace, depth: int) -> Gap:
        kinds = list(_kinds(depth)) if place == self.scene.choosing else []
        return Gap(place, place in self.targets, kinds)

    def _step(self, step: Step, depth: int) -> Card:
        key, names = step["key"], branches_of(step)
        if self.scene.choosing and self.scene.choosing[:2] == (key, ON_FAILURE):
            names = (ON_FAILURE,)
        card = self._card(card_of(key), step)
        card.key, card.number = key, self.numbers[key]
        card.counts = [(what, n) for what, n in self.counts.get(key, {}).items() if n.number]
        card.branches = [self._branch(step.get(n, []), step, n, depth + 1) for n in names]
        card.can_catch = not names and depth < MAX_NESTING
        return card

    def _card(self, name: str, step: Step | None = None) -> Card:
        caption = captions.of_card(name, self.workflow, self.wording)
        kind, faults = kind_of(step) if step else name, self.faults.get(name, {})
        if name != self.draft.open_card:
            unread = self.draft.unread.get(name)
            errors = unread["errors"] if unread else list(captions.errors(faults, step))
            return Card(name, kind, caption, errors, None)
        form = self.editing.form(name)
        if not (form.is_bound or self.scene.is_fresh):
            form.cleaned_data = {}  # Django takes errors only for a form that has some
            form.refuse(ValidationError(faults))
        return Card(name, kind, caption, [], form)


def _kinds(depth: int) -> Iterator[tuple[str, str, str]]:
    if depth < MAX_NESTING:
        yield BRANCH, captions.icon_of(BRANCH), _("Branch on a condition")
        yield WAIT, captions.icon_of(WAIT), _("Wait for an event")
    for name, action in ACTIONS.items():
        yield name, captions.icon_of(name), capfirst(str(action.phrase))
