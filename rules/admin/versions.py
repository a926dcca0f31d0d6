"""The versions of a rule or a workflow, what each of them changed, and going back to one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.companies.team import colleagues
from firmspace.events.snapshots import snapshot
from firmspace.web.admin import report_refusal
from rules.actions import ALL_ACTIONS
from rules.actions.params import Reference
from rules.admin import saving, switching
from rules.admin.comparing import (
    Differences,
    compared,
    compared_text,
    labelled,
    parameters,
    step_changes,
)
from rules.admin.pages import page, rule_at
from rules.admin.wording import sentence
from rules.authoring.copying import restoring
from rules.authoring.references import STAGE, Directory
from rules.authoring.service import rules
from rules.language.delays import Delay
from rules.models import Rule, RuleVersion

_OWNER = Reference(colleagues, "unknown_owner")


@dataclass(frozen=True, slots=True)
class WordedVersion:
    version: RuleVersion
    rule: Rule
    sentence: str
    parameters: dict[str, str]
    differences: Differences


def worded(rule: Rule, versions: Sequence[RuleVersion]) -> list[WordedVersion]:
    """Each with what it changed. They come newest first."""
    earlier = rule.versions.filter(number__lt=versions[-1].number)[:1] if versions else []
    states = [version.as_rule() for version in (*versions, *earlier)]
    prefetch_related_objects(states, "follows")
    directory = Directory(rule.company)
    return [
        WordedVersion(
            version,
            state,
            sentence(state, _stage_of(state, directory), directory.wording),
            dict(parameters(snapshot(state), "params", directory)),
            differences(before or state, state, directory),
        )
        for version, state, before in zip(versions, states, [*states[1:], None], strict=False)
    ]


def _stage_of(rule: Rule, directory: Directory) -> str | None:
    return directory[STAGE].shown(rule.stage_id) if rule.stage_id else None


def differences(old: Rule, new: Rule, directory: Directory) -> Differences:
    """By label. A text is compared word by word, anything else as a whole."""
    found = compared(dict(_facets(old, directory)), dict(_facets(new, directory)))
    found |= compared_text(old.message, new.message)
    return found | step_changes(old, new, directory)


def _facets(rule: Rule, directory: Directory) -> Iterator[tuple[str, str]]:
    in_words = {
        "trigger": _("When %(trigger)s") % {"trigger": directory.wording.bare_trigger(rule)},
        "stage": _stage_of(rule, directory) or _("(any stage)"),
        "delay": str(Delay.parse(rule.delay)),
        "conditions": directory.wording.conditions(rule.conditions),
        "action": str(ALL_ACTIONS[rule.action].phrase),
        "owner": directory[_OWNER].shown(rule.owner_id) if rule.owner_id else "",
    }
    for field in Rule._meta.fields:
        if field.name in ("params", "trigger_params"):
            yield from parameters(snapshot(rule), field.name, directory)
        elif field.editable and field.name not in ("id", "company", "message"):
            value = in_words.get(field.name, getattr(rule, field.attname))
            yield str(capfirst(field.verbose_name)), labelled(value, field.choices)
    yield _("Replaced by the workflow"), str(rule.replaced_by or "")
    yield _("Exit conditions"), directory.wording.conditions(rule.exit_when)


def restore(request: Any, pk: int, number: int) -> HttpResponse:
    rule = rule_at(request, pk)
    version = get_object_or_404(rule.versions.all(), number=number)
    try:
        values = restoring(request.actor, version)
        if request.method == "POST":
            return _restore(request, rule, values, number)
        draft = rules.validate(request.actor, rule, **values)
    except ValidationError as error:
        report_refusal(request, error)
        return redirect("admin:rules_rule_history", rule.pk)
    return page(
        request,
        "restore",
        _("Go back to version %(number)d?") % {"number": number},
        rule=rule,
        differences=differences(rule, draft, Directory(request.company)),
        impact=saving.impact_of(request, rule, values),
    )


def _restore(request: Any, rule: Rule, values: dict[str, Any], number: int) -> HttpResponse:
    with switching.reporting_cancellations(request, [rule]):
        saving.settle(request, rules.update(request.actor, rule, **values))
    messages.success(request, _("Version %(number)d has been restored.") % {"number": number})
    return redirect(rule.get_edit_url())
