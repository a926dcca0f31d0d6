"""The rule rows that saving a workflow would leave, without saving it."""

from copy import copy

from django.utils import timezone

from rules.models import Mode, Rule
from rules.triggers.chains import data_trigger
from rules.workflows.steps import row_values, stored_steps
from rules.workflows.tree import walk


def is_of_a_workflow(rule: Rule) -> bool:
    return rule.is_workflow or rule.workflow_id is not None


def rows_if_saved(draft: Rule) -> dict[int, Rule]:
    """By id: first the draft, and then its steps. Rows that are not stored have negative ids."""
    if not draft.is_workflow:
        return {draft.pk: draft}
    like, (kept, deleted) = data_trigger(draft), stored_steps(draft)
    workflow = copy(draft)
    workflow.pk = workflow.pk or -1
    rows = [workflow]
    for number, placed in enumerate(walk(workflow.steps), 2):
        row = kept.get(placed.key) or Rule(pk=-number, workflow=workflow)
        vars(row).update(row_values(workflow, placed, like))
        row.company, row.follows_id = workflow.company, row.trigger_params.get("rule_id")
        rows.append(row)
    for row in deleted:
        row.company, row.mode, row.archived_at = workflow.company, Mode.OFF, timezone.now()
    return {row.pk: row for row in (*rows, *deleted)}


def live_rows(draft: Rule) -> list[Rule]:
    """The draft, and the steps that it has, in reading order."""
    return [row for row in rows_if_saved(draft).values() if not (row.step_key and row.archived_at)]
