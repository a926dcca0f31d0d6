"""The way out that a warning offers when one rule does not hear another."""

from copy import deepcopy
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.core.actor import Actor
from firmspace.events.snapshots import snapshot
from firmspace.web.admin import report_refusal
from rules.authoring.references import parts
from rules.authoring.service import rules
from rules.models import Rule


@require_POST
def switch_on(request: Any, pk: int) -> HttpResponse:
    """Leads to the rule's page, which warns if this has closed a circle."""
    rule = get_object_or_404(Rule.with_steps(request.company), pk=pk)
    try:
        _announce(request.actor, rule)
        messages.success(
            request, _("Other rules now hear what “%(rule)s” changes.") % {"rule": rule}
        )
    except ValidationError as error:
        report_refusal(request, error)
    return redirect(rule.get_edit_url())


@transaction.atomic
def _announce(actor: Actor, rule: Rule) -> None:
    if rule.workflow is None:
        rules.update(actor, rule, announce=True)
        return
    workflow = rules.update(actor, rule.workflow)  # locked, and as it is now
    values = deepcopy(snapshot(workflow))
    parts(values).get(rule.step_key, {})["announce"] = True
    rules.update(actor, workflow, params=values["params"])
