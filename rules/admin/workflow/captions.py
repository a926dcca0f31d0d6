"""What a card says about itself."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from rules.actions import ACTIONS
from rules.actions.documents.params import ItemsField
from rules.admin.editor.rows.values import text_of
from rules.admin.wording import provisos
from rules.admin.workflow.editing import EXIT_CARD, SETTINGS_CARD, START_CARD, card_of
from rules.models import Rule
from rules.models.rule import BRANCH, WAIT
from rules.workflows.tree import ACTION, Step, kind_of, walk
from rules.workflows.wording import Wording

QUOTED = 140  # characters of a step's text
_ICONS = {
    BRANCH: "fork",
    WAIT: "clock",
    "create_task": "check",
    "complete_tasks": "tick",
    "notify": "bell",
    "add_note": "document",
    "create_document": "document",
    "send_document": "mail",
    "move_stage": "move",
    "assign_owner": "people",
    "upsert_contact": "people",
    "create_deal": "board",
    "set_fields": "pencil",
    "set_variable": "pencil",
    "send_email": "mail",
    "ai": "chat",
    "ai_extract": "chat",
}


@dataclass(frozen=True, slots=True)
class Caption:
    icon: str
    title: str
    notes: list[str]
    quote: str = ""


def icon_of(kind: str) -> str:
    """`kind` is an action's name, `if` or `wait_for`."""
    return _ICONS.get(kind, "upload")


def of_card(card: str, workflow: Rule, wording: Wording) -> Caption:
    if card == START_CARD:
        title = _("When %(trigger)s") % {"trigger": wording.trigger(workflow)}
        return Caption("bolt", title, list(_only_if(workflow.conditions, wording)))
    if card == EXIT_CARD:
        return Caption("stop", _("Stop early"), list(_exits(workflow, wording)))
    if card == SETTINGS_CARD:
        unconditional = copy(workflow)
        unconditional.conditions = []
        notes = list(provisos(unconditional, wording)) or [_("Every time, at any hour.")]
        return Caption("sliders", _("Settings"), notes)
    step = next(placed.step for placed in walk(workflow.steps) if card_of(placed.key) == card)
    return _of_step(step, wording)


def _of_step(step: Step, wording: Wording) -> Caption:
    sentence = _("Branch on a condition") if step.get(BRANCH) == [] else wording.step(step)
    notes = [sentence] if "name" in step else []
    params = step.get("params", {})
    notes += _values(params.get("values", {}), wording)
    if fields := params.get("fields"):
        notes.append(_("Fills in: %(names)s.") % {"names": ", ".join(f["name"] for f in fields)})
    notes += _only_if(step.get(WAIT, step).get("conditions"), wording)
    if step.get("review"):
        notes.append(_("Asks for approval first."))
    icon = icon_of(step.get(ACTION) or kind_of(step))
    request = f"{params.get('method', '')} {params.get('path', '')}".strip()
    lines = ItemsField().written(params.get("lines", ()))
    text = " · ".join(filter(None, [request, lines, params.get("subject"), step.get("message")]))
    return Caption(icon, step.get("name", sentence), notes, one_line(text, QUOTED))


def _values(values: Mapping[str, Any], wording: Wording) -> Iterator[str]:
    for path, value in values.items():
        text = _("(cleared)") if value is None else one_line(text_of(value), QUOTED)
        yield f"{wording.field(path).label}: {text}"


def _only_if(conditions: list | None, wording: Wording) -> Iterator[str]:
    if conditions:
        yield _("Only if: %(conditions)s.") % {"conditions": wording.conditions(conditions)}


def _exits(workflow: Rule, wording: Wording) -> Iterator[str]:
    if workflow.stage_id:
        yield _("When someone takes the deal out of its stage.")
    if workflow.exit_when:
        yield _("Before the next step, if: %(conditions)s.") % {
            "conditions": wording.conditions(workflow.exit_when)
        }
    elif not workflow.stage_id:
        yield _("No exit conditions.")


def errors(faults: Mapping[str, list[str]], step: Step | None) -> Iterator[str]:
    """For a closed card, which has no fields to put them at."""
    fields = ACTIONS[step[ACTION]].params.base_fields if step and ACTION in step else {}
    labels = {f"params.{name}": field.label for name, field in fields.items()}
    for part, messages in faults.items():
        yield from (f"{labels[part]}: {each}" if part in labels else each for each in messages)
