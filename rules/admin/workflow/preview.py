"""What the step in the open card would do with real data. Nothing is stored."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import Deal
from rules.actions import ACTIONS
from rules.admin.editor.errors import labelled_errors
from rules.admin.editor.preview import Preview, show_action
from rules.admin.workflow.editing import Editing, card_of
from rules.authoring import samples
from rules.language.placeholders import ASSUMED, OUTPUTS
from rules.models import Rule
from rules.simulation.preview import situation_on, situation_on_intake
from rules.simulation.supposing import coming_in_again
from rules.triggers.chains import data_trigger, hears_intake
from rules.workflows.steps import row_values
from rules.workflows.tree import ACTION, Placed, Step, walk


def preview(editing: Editing, deal: Deal | None) -> Preview:
    draft, company = editing.draft, editing.request.company
    if unread := draft.unread.get(draft.open_card):
        return Preview(unread["errors"])
    acting = (each for each in walk(draft.steps) if ACTION in each.step)
    if (placed := next((p for p in acting if card_of(p.key) == draft.open_card), None)) is None:
        return Preview()
    workflow = draft.as_rule(company)
    step = Rule(company=company, **row_values(workflow, placed, data_trigger(workflow)))
    settings = ACTIONS[step.action].params(company, step.params)
    if errors := labelled_errors(settings):
        return Preview(errors)
    step.params, result = settings.values(), Preview()
    if hears_intake(workflow) and not any(map(_found_by, placed.before)):
        situation, deal = situation_on_intake(step, workflow)[0], None
    elif deal:
        deal.stage = workflow.stage or deal.stage
        situation = situation_on(step, deal)
        situation.event.data |= situation_on(workflow, deal).event.data
    else:
        message = _("Choose a deal under “Try it out” to see what this step would do.")
        return Preview(warnings=[message])
    situation.event.data[OUTPUTS] = _outputs_before(placed, company, deal)
    show_action(situation, result)
    result.notes += _origins(workflow, deal)
    if f"{OUTPUTS}." in f"{step.message} {step.params}":
        result.notes.append(
            _(
                "Earlier steps have not run: their last test, or else “…”, "
                "stands in for what they provide."
            )
        )
    return result


def _origins(workflow: Rule, deal: Deal | None) -> Iterator[str]:
    """Sentences that say whose data the preview has."""
    message = _("Shown for the deal “%(deal)s”. Choose another under “Try it out”.")
    if hears_intake(workflow):
        yield coming_in_again(workflow, timezone.now())[1]
        message = _(
            "The deal “%(deal)s” and its customer stand in for those that earlier steps find. "
            "Choose another under “Try it out”."
        )
    if deal:
        yield message % {"deal": deal}


def _outputs_before(placed: Placed, company: Company, deal: Deal | None) -> dict[str, Any]:
    found = {"deal": deal.pk, "contact": deal.contact_id} if deal else {}
    outputs = {s["key"]: {ASSUMED: True, "id": found.get(_found_by(s))} for s in placed.before}
    return outputs | samples.of_steps(company, placed.before)


def _found_by(step: Step) -> str:
    return ACTIONS[step[ACTION]].finds if ACTION in step else ""
