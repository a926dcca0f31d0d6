"""The writes that change only our own records."""

from typing import Any

import pydantic
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from firmspace.assistant.refusals import Mistake
from firmspace.assistant.tools.base import Arguments, Draft, Id, Text, WriteTool, find
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.crm.models import Contact, Deal, Stage, Task
from firmspace.crm.services import deals, notes, tasks


class NewTask(Arguments):
    title: str = pydantic.Field(max_length=Task.TITLE_LENGTH)
    deal_id: Id | None = None


class CreateTask(WriteTool):
    name = "create_task"
    label = _("Create a task")
    description = "Write: create a task, optionally on a deal."
    arguments = NewTask
    editable = ("text",)
    will = _("Create the task “{text}” for {target}.")
    did = _("Created the task “{text}” for {target}.")

    def draft(self, actor: Actor, arguments: NewTask) -> Draft:
        deal = None if arguments.deal_id is None else find(Deal, actor.company, arguments.deal_id)
        assignee = Team.of(actor.company).first_of(actor.user_id, deal.owner_id if deal else None)
        values = {"deal_id": arguments.deal_id, "assignee_id": assignee.pk}
        target = f"{assignee} ({deal})" if deal else str(assignee)
        return Draft(arguments.title, target, values=values)

    def apply(self, actor: Actor, draft: Draft) -> None:
        tasks.create(actor, title=one_line(draft.text, Task.TITLE_LENGTH), **draft.values)


class NewNote(Arguments):
    body: Text
    deal_id: Id | None = None
    contact_id: Id | None = None


class AddNote(WriteTool):
    name = "add_note"
    label = _("Add a note")
    description = "Write: add a note to a deal or to a contact. Give the id of at least one."
    arguments = NewNote
    editable = ("text",)
    will = _("Add a note to {target}: “{text}”")
    did = _("Added a note to {target}: “{text}”")

    def draft(self, actor: Actor, arguments: NewNote) -> Draft:
        ids: dict[Any, int | None] = {Deal: arguments.deal_id, Contact: arguments.contact_id}
        names = [str(find(model, actor.company, pk)) for model, pk in ids.items() if pk is not None]
        if not names:
            raise Mistake("invalid_arguments", gettext("A note needs a deal or a contact."))
        values = arguments.model_dump(exclude={"body"})
        return Draft(arguments.body, ", ".join(names), values=values)

    def apply(self, actor: Actor, draft: Draft) -> None:
        notes.create(actor, body=draft.text, **draft.values)


class Move(Arguments):
    deal_id: Id
    stage_id: Id


class MoveDeal(WriteTool):
    name = "move_deal"
    label = _("Move a deal")
    description = "Write: move a deal to another stage."
    arguments = Move
    will = _("Move the deal “{subject}” to {target}.")
    did = _("Moved the deal “{subject}” to {target}.")

    def draft(self, actor: Actor, arguments: Move) -> Draft:
        deal = find(Deal, actor.company, arguments.deal_id)
        stage = find(Stage, actor.company, arguments.stage_id)
        values = {"deal_id": deal.pk, "from": deal.stage_id, "to": stage.pk}
        return Draft(target=stage.name, subject=deal.title, values=values)

    def apply(self, actor: Actor, draft: Draft) -> None:
        deals.update_all([(actor, draft.values["deal_id"], {"stage_id": draft.values["to"]})])

    def report(self, draft: Draft) -> str:
        if draft.values["from"] == draft.values["to"]:
            return gettext("The deal was in %(stage)s already.") % {"stage": draft.target}
        return super().report(draft)
