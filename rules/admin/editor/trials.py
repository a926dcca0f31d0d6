"""Trying a rule out: the dry run and the backtest of the form as typed, and of a saved rule."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.core.validation import MAX_ID
from firmspace.crm.models import Deal
from firmspace.web.admin import site
from rules.admin.editor.errors import labelled_errors
from rules.admin.pages import page, rule_at
from rules.authoring.service import rules
from rules.models import Rule
from rules.simulation.backtest import MOST_DAYS, SHOWN, USUAL_DAYS, backtest
from rules.simulation.dates import of_deal
from rules.simulation.dry_run import candidates, dry_run, needs_no_record
from rules.simulation.predictions import Fate
from rules.workflows.tree import by_key
from rules.workflows.wording import Wording, branch_label

OFFERED = 50  # records to choose from, beside those of the chosen deal

Context = dict[str, Any]


def backtest_page(request: Any, pk: int) -> HttpResponse:
    rule = rule_at(request, pk)
    title = _("Backtest of “%(rule)s”") % {"rule": rule}
    result = _or_errors(lambda: _backtest(rule, request.GET))
    return page(request, "backtest", title, rule=rule, **result)


@require_POST
def try_draft(request: Any, pk: int | None = None) -> HttpResponse:
    saved = None if pk is None else rule_at(request, pk)
    typed = request.POST.copy()
    typed["name"] = typed.get("name") or _("New rule")
    form_class = site.get_model_admin(Rule).get_form(request, saved, change=bool(saved))
    form = form_class(typed, instance=saved)
    form.is_valid()
    return trial(request, lambda: _draft(form, saved), form.cleaned_data.get("preview_deal"))


def trial(request: Any, draft: Callable[[], Rule], deal: Deal | None) -> HttpResponse:
    """The result that the request asks for, or else why there is no `draft`."""

    def run() -> Context:
        if request.POST.get("trial") == "backtest":
            return _backtest(draft(), request.POST)
        return _dry_run(draft(), deal, request.POST)

    return TemplateResponse(request, "admin/rules/rule/trial_result.html", _or_errors(run))


def _or_errors(run: Callable[[], Context]) -> Context:
    try:
        return run()
    except ValidationError as refused:
        return {"problems": refused.messages}


def _draft(form: Any, saved: Rule | None) -> Rule:
    """The rule that saving the form would store."""
    if form.is_valid():
        return rules.validate(form.request.actor, saved, **form.values())
    raise ValidationError(labelled_errors(form))


def _backtest(rule: Rule, typed: Any) -> Context:
    field = forms.IntegerField(required=False, min_value=1, max_value=MOST_DAYS)
    try:
        days = field.clean(typed.get("trial_days")) or USUAL_DAYS
    except ValidationError:
        raise ValidationError(_("Choose 1 to %(limit)d days.") % {"limit": MOST_DAYS}) from None
    result = backtest(rule, days)
    groups = [
        (fate, count, [item for item in result.items[::-1] if item.prediction.verdict == fate])
        for fate in Fate
        if (count := result.counts[fate])
    ]
    return {"backtest": result, "groups": groups, "days": days, "shown": SHOWN}


def _dry_run(rule: Rule, deal: Deal | None, typed: Any) -> Context:
    """On the preview's deal; or, if the trigger is about something else, on one chosen here."""
    chosen, coming = typed.get("trial_record"), set(typed.getlist("trial_comes"))
    if needs_no_record(rule):
        return _tried(rule, None, coming) | {"record": rule}
    rows = candidates(rule).order_by("-pk")
    if rows.model is Deal:
        if deal is None:
            raise ValidationError(_("Choose a deal to see what this rule would do."))
        return _tried(rule, deal, coming)
    kind, _space, typed_id = (chosen or "").partition(" ")
    is_this_kind = kind == rows.model._meta.model_name
    pk = forms.IntegerField(min_value=1, max_value=MAX_ID).clean(typed_id) if is_this_kind else 0
    first = [*rows.filter(pk=pk), *(of_deal(rows, deal.pk)[:OFFERED] if deal else ())]
    if not (records := list(dict.fromkeys([*first, *rows[:OFFERED]]))):
        raise ValidationError(_("There is no record yet that this trigger could happen to."))
    choices = [(f"{record._meta.model_name} {record.pk}", record) for record in records]
    return _tried(rule, records[0], coming) | {"choices": choices}


def _tried(rule: Rule, record: Any, coming: set[str]) -> Context:
    result = dry_run(rule, record, coming)
    context = {"record": record, "dry_run": result}
    if result.path is None:
        return context
    wording, steps = Wording(rule.company), by_key(rule.steps)
    stations = []
    for entry in result.path.steps:
        step = steps.pop(entry.job.rule.step_key)
        stations.append(
            (entry, wording.title(step), entry.branch and branch_label(step, entry.branch))
        )
    left_out = list(map(wording.caption, steps.values()))
    return context | {"stations": stations, "left_out": left_out, "coming": coming}
