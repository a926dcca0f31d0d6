"""A new rule or workflow that does not start empty: a recipe, a copy, or a sequence's step."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.core.text import one_line
from firmspace.web.admin import report_refusal
from rules.admin.editor import params
from rules.admin.editor.parts.delay import OTHER_DELAY
from rules.admin.pages import page, rule_at
from rules.authoring import copying
from rules.authoring.recipes import CHAT_RECIPE, RECIPES, Recipe, inquiry
from rules.authoring.recipes.recipe import Prerequisite
from rules.language.delays import TIERS, Delay
from rules.models import Mode, Rule
from rules.triggers.intake.hook import HOOK_RECEIVED
from rules.triggers.sequences import RULE_SUCCEEDED


def recipe_groups() -> dict[str, list[tuple[str, Recipe]]]:
    return {
        heading: [(r.url(key), r) for key, r in RECIPES.items() if r.is_workflow == of_workflows]
        for heading, of_workflows in ((_("Workflows"), True), (_("Rules"), False))
    }


def gallery(request: Any) -> HttpResponse:
    return page(request, "recipes", _("Start from a recipe"), groups=recipe_groups())


@require_POST
def duplicate(request: Any, pk: int) -> HttpResponse:
    rule = rule_at(request, pk)
    try:
        rule = copying.duplicate(request.actor, rule)
        messages.success(request, _("This is the copy. It is off until you switch it on."))
    except ValidationError as error:
        report_refusal(request, error)
    return redirect(rule.get_edit_url())


def detour(request: Any) -> HttpResponse | None:
    """A recipe that needs a chat or a form begins with adding one, whose page leads back to it."""
    key, company = request.GET.get("recipe") if request.method != "POST" else None, request.company
    if key == CHAT_RECIPE and not RECIPES[CHAT_RECIPE].values(company)["params"]["endpoint_id"]:
        messages.info(request, _("First add the chat: paste its address here, and save."))
        return redirect(reverse("admin:webhooks_endpoint_add", query={"chat": 1}))
    if key == inquiry.KEY and not inquiry.usable_forms(company):
        messages.info(request, _("First make the form. Once you save it, the workflow follows."))
        return redirect(reverse("admin:intake_form_add", query={"recipe": key}))
    return None


def initial(request: Any) -> dict[str, Any]:
    """What `?recipe=` or `?like=` puts into the form. `?after=` is the rule to follow."""
    query = request.GET
    if "recipe" in query:
        recipe, step = _recipe_step(request)
        after = rule_at(request, query.get("after")).pk if step else None
        return _as_fields(recipe.values(request.company, step, after))
    if "like" in query:
        return _as_fields(
            _step(rule_at(request, query.get("after")), rule_at(request, query["like"]))
        )
    return {}


def workflow_values(request: Any) -> dict[str, Any]:
    """What `?recipe=`, `?form=` or `?hook=` puts into the workflow editor, as a rule's values."""
    if "form" in request.GET:
        forms = {str(form.pk): form for form in inquiry.usable_forms(request.company)}
        if request.GET["form"] not in forms:
            raise Http404
        return inquiry.INQUIRY.with_form(forms[request.GET["form"]]).values(request.company)
    if "hook" in request.GET:
        ids = {str(pk): pk for pk in HOOK_RECEIVED.source_ids(request.company)}
        if request.GET["hook"] not in ids:
            raise Http404
        source = {HOOK_RECEIVED.parameter: ids[request.GET["hook"]]}
        return {"trigger": HOOK_RECEIVED.name, "trigger_params": source}
    if "recipe" not in request.GET:
        return {}
    recipe = RECIPES.get(request.GET["recipe"])
    if recipe is None or not recipe.is_workflow:
        raise Http404
    return recipe.values(request.company) | ({"mode": Mode.OFF} if missing(request) else {})


def missing(request: Any) -> list[Prerequisite]:
    """What the company lacks for `?recipe=`. Switched on without it, every run would fail."""
    recipe = RECIPES.get(request.GET.get("recipe", ""))
    return list(recipe.missing(request.company)) if recipe else []


def next_step(request: Any, rule: Rule) -> HttpResponse | None:
    """Once a step of a recipe is saved, leads on to the form for the one after it."""
    if "recipe" not in request.GET:
        return None
    recipe, step = _recipe_step(request)
    if step + 1 == len(recipe.steps):
        return None
    messages.info(request, _("Here is the recipe's next step. Save it to complete the sequence."))
    query = {"recipe": request.GET["recipe"], "step": step + 1, "after": rule.pk}
    return redirect(reverse("admin:rules_rule_add", query=query))


def _recipe_step(request: Any) -> tuple[Recipe, int]:
    recipe, step = RECIPES.get(request.GET["recipe"]), request.GET.get("step", "0")
    if recipe is None or recipe.is_workflow or step not in map(str, range(len(recipe.steps))):
        raise Http404
    return recipe, int(step)


def _step(mover: Rule, listener: Rule) -> dict[str, Any]:
    """What the listener does, after the mover, for as long as the deal stays where it was put."""
    with mover.company.locale():
        name = _("%(rule)s, after “%(other)s”") % {"rule": listener, "other": mover}
    return copying.content_of(listener) | {
        "name": one_line(name, 200),
        "mode": listener.mode,
        "trigger": RULE_SUCCEEDED.name,
        "trigger_params": {"rule_id": mover.pk},
        "stage_id": mover.params.get("stage_id"),
    }


def _as_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    fields = {**values, "stage": values.get("stage_id")}
    for group, owner in (("params", "action"), ("trigger_params", "trigger")):
        for name, value in fields.pop(group, {}).items():
            fields[params.field_name(values[owner], name)] = value
    if values.get("delay", "now") not in TIERS:
        delay = Delay.parse(values["delay"])
        fields |= {"delay": OTHER_DELAY, "delay_amount": delay.amount, "delay_unit": delay.unit}
    return fields
