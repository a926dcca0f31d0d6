"""The page that turns a rule, or its whole sequence, into a workflow."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from firmspace.web.admin import report_refusal
from rules.admin.pages import page, rule_at
from rules.admin.wording import provisos
from rules.authoring.converting.planning import plan
from rules.authoring.converting.replacing import convert
from rules.engine.queue.transitions import OPEN
from rules.models import Job
from rules.workflows.tree import BRANCHES, Step
from rules.workflows.wording import Wording, branch_label


def to_workflow(request: Any, pk: int) -> HttpResponse:
    rule, title = rule_at(request, pk), _("Turn into a workflow")
    try:
        conversion = plan(request.actor, rule)
    except ValidationError as error:
        return page(request, "convert", title, rule=rule, obstacles=error.messages)
    if request.method == "POST":
        try:
            workflow = convert(request.actor, rule, request.POST.get("versions", ""))
        except ValidationError as error:
            report_refusal(request, error)
            return redirect(request.path)
        messages.success(request, _("This is the workflow. It has taken its rules' place."))
        return redirect(workflow.get_edit_url())
    sequence, workflow = conversion.draft.sequence, conversion.workflow
    wording = Wording(request.company)
    return page(
        request,
        "convert",
        title,
        rule=rule,
        sequence=sequence,
        workflow=workflow,
        trigger=wording.trigger(workflow),
        provisos=provisos(workflow, wording),
        steps=_outline(workflow.steps, wording),
        differences=conversion.differences,
        waiting=Job.objects.of(request.company).filter(OPEN, rule__in=sequence.rules).count(),
    )


def _outline(steps: Sequence[Step], wording: Wording) -> list[dict[str, Any]]:
    return [
        step
        | {
            "sentence": wording.step(step),
            "only_if": wording.conditions(step.get("conditions", [])),
            "branches": [
                (branch_label(step, name), _outline(step[name], wording))
                for name in BRANCHES
                if name in step
            ],
        }
        for step in steps
    ]
