"""The way out that a warning offers when one rule does not hear another."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.web.admin import report_refusal
from rules.admin.pages import rule_at
from rules.authoring.service import rules


@require_POST
def switch_on(request: Any, pk: int) -> HttpResponse:
    """Leads to the rule's page, which warns if this has closed a circle."""
    rule = rule_at(request, pk)
    try:
        rules.update(request.actor, rule, announce=True)
        messages.success(
            request, _("Other rules now hear what “%(rule)s” changes.") % {"rule": rule}
        )
    except ValidationError as error:
        report_refusal(request, error)
    return redirect("admin:rules_rule_change", rule.pk)
