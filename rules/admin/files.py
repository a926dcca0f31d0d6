"""Exporting and importing rules."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext, gettext_lazy as _, ngettext

from rules.admin.pages import page
from rules.authoring.exporting import export_rules
from rules.authoring.importing import import_rules
from rules.authoring.rule_file import MAX_BYTES
from rules.models import Mode, Rule


class ImportForm(forms.Form):
    file = forms.FileField(label=_("File of rules"), widget=forms.FileInput({"accept": ".json"}))
    keep_modes = forms.BooleanField(
        label=_("Start each rule in the mode that the file gives it"),
        required=False,
        help_text=_("Otherwise all are off until you switch them on."),
    )


@admin.action(description=_("Export as a file"))
def export(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> HttpResponse:
    return JsonResponse(
        export_rules(request.company, list(queryset)),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": 'attachment; filename="rules.json"'},
    )


def import_file(request: Any) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    faults: list[str] = []
    if form.is_valid():
        content = form.cleaned_data["file"].read(MAX_BYTES + 1)
        try:
            made = import_rules(request.actor, content, keep_modes=form.cleaned_data["keep_modes"])
        except ValidationError as error:
            faults = error.messages
        else:
            message = ngettext(
                "%(count)d automation was imported. Switched on: %(on)d.",
                "%(count)d automations were imported. Switched on: %(on)d.",
                len(made),
            )
            on = sum(rule.mode != Mode.OFF for rule in made)
            messages.success(request, message % {"count": len(made), "on": on})
            return redirect("admin:rules_rule_changelist")
    return page(request, "import", gettext("Import rules"), form=form, faults=faults)
