"""Reads what the steps among some jobs need to know of their runs. Other jobs cost no query."""

from collections.abc import Sequence

from django.db.models import Q

from firmspace.events.models import Event
from rules.models import Rule, Run, Signal
from rules.models.rule import WAIT
from rules.triggers.steps import run_id_of

Pair = tuple[Rule, Event]


def load_runs(pairs: Sequence[Pair]) -> tuple[list[Run], list[Pair]]:
    """The runs, and the further pairs whose facts their checks look at."""
    steps = [(rule, event, pk) for rule, event in pairs if (pk := run_id_of(event))]
    if not steps:
        return [], []
    runs = Run.across_companies.select_related("event").in_bulk({pk for _, _, pk in steps})
    workflows = Rule.across_companies.in_bulk({run.workflow_id for run in runs.values()})
    exits = {pk: workflow.exit_rule() for pk, workflow in workflows.items() if workflow.exit_when}
    further = []
    for rule, event, pk in steps:
        run = runs[pk]
        run.workflow = workflow = workflows[run.workflow_id]
        workflow.company = rule.company
        further.append((workflow, run.event))
        if leaving := exits.get(workflow.pk):
            leaving.company = rule.company
            further.append((leaving, event))
    return list(runs.values()), further


def load_signals(pairs: Sequence[Pair]) -> list[Signal]:
    """Those that may end the waits among the pairs."""
    waits = [(rule, event) for rule, event in pairs if rule.action == WAIT and rule.pk]
    if not waits:
        return []
    rows = Signal.across_companies.filter(
        about([event for _, event in waits]), step__in={rule.pk for rule, _ in waits}
    )
    return list(rows.select_related("event"))


def about(events: Sequence[Event]) -> Q:
    """The runs or signals that share a deal or a contact with these."""
    deals, contacts = {e.deal_id for e in events}, {e.contact_id for e in events}
    return Q(deal_id__in=deals - {None}) | Q(contact_id__in=contacts - {None})
