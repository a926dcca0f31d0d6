"""The tools that change only our own records. Each fills in a proposal for its action."""

from dataclasses import asdict
from typing import Any, ClassVar

import pydantic
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.assistant.refusals import Mistake
from firmspace.assistant.tools.base import Arguments, Draft, Id, Text, WriteTool, find
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.crm.models import Contact, Deal, Stage, Task
from rules.actions.base import LocalAction
from rules.actions.local import add_note, create_task, move_stage
from rules.actions.verdicts import Proposal


class ActionTool(WriteTool):
    action: ClassVar[LocalAction]

    def __init_subclass__(cls) -> None:
        cls.will, cls.did, cls.editable = cls.action.will, cls.action.did, cls.action.editable

    def apply(self, actor: Actor, draft: Draft) -> None:
        self.action.apply([(actor, Proposal(**asdict(draft)))])

    def report(self, draft: Draft) -> str:
        return self.action.report(Proposal(**asdict(draft)))


class NewTask(Arguments):
    title: str = pydantic.Field(max_length=Task.TITLE_LENGTH)
    deal_id: Id | None = None


class CreateTaskTool(ActionTool):
    name = "create_task"
    label = _("Create a task")
    description = "Write: create a task, optionally on a deal."
    arguments = NewTask
    action = create_task.CreateTask()

    def draft(self, actor: Actor, arguments: NewTask) -> Draft:
        deal = None if arguments.deal_id is None else find(Deal, actor.company, arguments.deal_id)
        assignee = Team.of(actor.company).first_of(actor.user_id, deal.owner_id if deal else None)
        values = {"deal_id": arguments.deal_id, "assignee_id": assignee.pk}
        target = f"{assignee} ({deal})" if deal else str(assignee)
        return Draft(arguments.title, target, values=values)


class NewNote(Arguments):
    body: Text
    deal_id: Id | None = None
    contact_id: Id | None = None


class AddNoteTool(ActionTool):
    name = "add_note"
    label = _("Add a note")
    description = "Write: add a note to a deal or to a contact. Give the id of at least one."
    arguments = NewNote
    action = add_note.AddNote()

    def draft(self, actor: Actor, arguments: NewNote) -> Draft:
        ids: dict[Any, int | None] = {Deal: arguments.deal_id, Contact: arguments.contact_id}
        names = [str(find(model, actor.company, pk)) for model, pk in ids.items() if pk is not None]
        if not names:
            raise Mistake("invalid_arguments", gettext("A note needs a deal or a contact."))
        values = arguments.model_dump(exclude={"body"})
        return Draft(arguments.body, ", ".join(names), values=values)


class Move(Arguments):
    deal_id: Id
    stage_id: Id


class _MoveAnyDeal(move_stage.MoveStage):
    """A model may choose another deal than the event's, so its lines name the deal."""

    will = _("Move the deal “{subject}” to {target}.")
    did = _("Moved the deal “{subject}” to {target}.")


class MoveDealTool(ActionTool):
    name = "move_deal"
    label = _("Move a deal")
    description = "Write: move a deal to another stage."
    arguments = Move
    action = _MoveAnyDeal()

    def draft(self, actor: Actor, arguments: Move) -> Draft:
        deal = find(Deal, actor.company, arguments.deal_id)
        stage = find(Stage, actor.company, arguments.stage_id)
        values = {"deal_id": deal.pk, "from": deal.stage_id, "to": stage.pk}
        return Draft(target=stage.name, subject=deal.title, values=values)
