"""What the editor's buttons do to the draft. A button's value is `COMMAND:ARGUMENT:…`."""

from dataclasses import dataclass
from inspect import signature

from django.core.exceptions import BadRequest, ValidationError
from django.utils.translation import gettext as _

from rules.admin.workflow.arranging import Arrangement, StepPlace
from rules.admin.workflow.editing import Editing, card_of
from rules.workflows.tree import ON_FAILURE


@dataclass(slots=True)
class Scene:
    """What the page shows once, beside the draft."""

    focus: str = ""  # the id of an element
    choosing: StepPlace | None = None  # where the kinds of step are offered
    moving: str = ""  # the key of the step that is looking for a place
    is_fresh: bool = False  # the open card is new, and too young to be told off
    said: str = ""  # to a screen reader
    refusal: str = ""


class EditorCommands:
    """Each public method is one. All but `stay` begin with the open card closed."""

    def __init__(self, editing: Editing) -> None:
        self._editing, self._draft = editing, editing.draft
        self._steps = Arrangement(editing.draft)
        self._was_open, self._draft.open_card = self._draft.open_card, ""

    def stay(self) -> Scene:
        self._draft.open_card = self._was_open
        return Scene()

    def open(self, card: str) -> Scene:
        if card not in self._editing.cards():
            return self.stay()  # a link to a step that has been deleted since
        self._draft.open_card = card
        return Scene(card)

    def close(self, focus: str = "") -> Scene:
        return Scene(focus or self._was_open)

    def done(self) -> Scene:
        if self._was_open in self._draft.unread or self._was_open in self._editing.faults():
            return self.open(self._was_open)
        return self.close()

    def choose(self, place: str) -> Scene:
        return Scene(f"gap-{place}", choosing=StepPlace.parse(place))

    def add(self, place: str, kind: str) -> Scene:
        self._draft.open_card = card_of(self._steps.add(StepPlace.parse(place), kind))
        self._draft.deleted = None
        return Scene(self._draft.open_card, is_fresh=True)

    def catch(self, key: str) -> Scene:
        steps = self._steps.step(key).get(ON_FAILURE, ())
        return self.choose(str(StepPlace(key, ON_FAILURE, len(steps))))

    def copy(self, key: str) -> Scene:
        new, unread = self._steps.copy(key), self._draft.unread
        unread |= {card_of(new[k]): unread[card_of(k)] for k in new if card_of(k) in unread}
        return self._rearranged(new[key], _("Step copied."))

    def pick(self, key: str) -> Scene:
        nearest = self._steps.neighbour(key, down=True) or self._steps.neighbour(key, down=False)
        focus = f"gap-{nearest}" if nearest else "notice"
        return Scene(focus, moving=key, said=_("Where should the step go?"))

    def move(self, key: str, place: str) -> Scene:
        self._steps.move(key, StepPlace.parse(place))
        return self._rearranged(key, _("Step moved."))

    def up(self, key: str) -> Scene:
        place = self._steps.neighbour(key, down=False)
        return self.move(key, str(place)) if place else self.close(card_of(key))

    def down(self, key: str) -> Scene:
        place = self._steps.neighbour(key, down=True)
        return self.move(key, str(place)) if place else self.close(card_of(key))

    def delete(self, key: str) -> Scene:
        place, step = self._steps.remove(key)
        self._draft.deleted = {"place": str(place), "step": step}
        is_drawn = place.branch != ON_FAILURE or ON_FAILURE in self._steps.step(place.parent)
        return Scene(f"gap-{place}" if is_drawn else card_of(place.parent), said=_("Step deleted."))

    def undelete(self) -> Scene:
        if not (deleted := self._draft.deleted):
            return self.stay()
        key = self._steps.insert(StepPlace.parse(deleted["place"]), deleted["step"])
        return self._rearranged(key, "")

    def _rearranged(self, key: str, said: str) -> Scene:
        self._draft.deleted = None  # its place may be another by now
        return Scene(card_of(key), said=said)


def carry_out(editing: Editing, command: str) -> Scene:
    name, *arguments = command.split(":")
    try:
        method = {k: v for k, v in vars(EditorCommands).items() if not k.startswith("_")}[name]
        signature(method).bind(editing, *arguments)
    except (KeyError, TypeError):
        raise BadRequest("There is no such command.") from None
    try:
        scene: Scene = method(EditorCommands(editing), *arguments)
    except ValidationError as refused:
        return Scene("notice", refusal=" ".join(refused.messages))
    return scene
