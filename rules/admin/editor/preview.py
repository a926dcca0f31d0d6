"""What the rule in an unsaved form would do to a real deal. Nothing is stored."""

from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.numbers import NumberField
from firmspace.crm.models import Deal, Stage
from rules.actions import ACTIONS
from rules.actions.params import Params
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal
from rules.admin.editor.errors import labelled_errors
from rules.admin.editor.form import RuleForm
from rules.admin.editor.params import field_name, field_names, typed_trigger
from rules.admin.editor.rows.items import ItemRowsField
from rules.admin.editor.rows.values import ValueRowsField
from rules.admin.editor.rows.wanted import WantedRowsField
from rules.authoring.action_checks import check_action
from rules.authoring.proofreading import check_conditions, missing_values
from rules.authoring.timetable_checks import check_fits
from rules.engine.decision.checks import conditions
from rules.language.conditions import validate_conditions
from rules.language.text import TextFailed
from rules.models import Rule
from rules.simulation.present.rounds import next_round
from rules.simulation.preview import LISTED, situation_on, situation_on_intake
from rules.triggers import TIMED, TRIGGER_PARAMS, schedule_of
from rules.triggers.chains import hears_intake
from rules.triggers.dates.timer import model_of
from rules.triggers.records.changed_params import WatchedValue
from rules.triggers.timetable.scopes import scope_of
from rules.triggers.timetable.trigger import is_digest, timetable_of


@dataclass(slots=True)
class Preview:
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    when: datetime | None = None
    plan: str = ""
    text: str = ""
    next_round: datetime | None = None
    proposal: Proposal | None = None
    in_full: str = ""
    notes: list[str] = field(default_factory=list)
    situation: Situation | None = None  # in which a test would act


def preview(form: RuleForm) -> Preview:
    """`form` holds the page's values as those of a new rule, whether or not it has a name yet."""
    form.is_valid()
    company, typed, result = form.request.company, form.cleaned_data, Preview()
    if not {"trigger", "action"} <= typed.keys():
        refused = [str(error) for error in form.errors.get("action", ()) if form.data.get("action")]
        return Preview(refused or [_("Choose a trigger and an action.")])
    action = ACTIONS[typed["action"]]
    for name, text in form.texts().items():
        result.errors += map(str, form.errors.get(name, ()))
        result.warnings += missing_values(text, company)
    result.errors += map(str, form.errors.get("conditions", ()))
    if unread := form.errors.get(field_name(action.name, "values")):
        return Preview([*result.errors, *map(str, unread)])
    data = _with_numbers_read(form)
    settings: Any = action.params(company, data, prefix=action.name)
    for name, errors in settings.errors.items():
        if name not in field_names(action.name):
            result.errors += errors
        else:
            unsaid = [error for error in errors if error not in result.errors]
            result.errors += [f"{settings[name].label}: {error}" for error in unsaid]
    declared = TRIGGER_PARAMS.get(typed["trigger"], Params)
    timing = declared(company, data, prefix=typed["trigger"])
    result.errors += labelled_errors(timing)
    if result.errors:
        return result
    rule = Rule(
        company=company,
        name=typed.get("name", ""),
        **typed_trigger(form),
        stage=Stage.objects.of(company).filter(pk=typed.get("stage") or 0).first(),
        action=action.name,
        conditions=typed.get("conditions", []),
        params=settings.values(),
        message=form.typed("message"),
    )
    try:
        validate_conditions(rule.conditions)
        check_conditions(rule)
        check_fits(rule)
        check_action(rule)
    except ValidationError as error:
        return Preview(error.messages)
    if timetable_of(rule):
        rule.trigger_params = timing.values()
        result.next_round = next_round(rule, timezone.now())
    if is_digest(rule) and scope_of(rule).rows(rule)[LISTED:].exists():
        message = _("The preview looks at %(n)d records only. The digest will look at all.")
        result.warnings.append(message % {"n": LISTED})
    if hears_intake(rule):
        situation, supposes = situation_on_intake(rule)
        result.notes.append(supposes)
        _judge(situation, result)
    elif deal := typed.get("preview_deal"):
        _try_on(deal, rule, result)
        result.when = _when(deal, rule)
    else:
        result.warnings.append(_("Choose a deal to see what this rule would do."))
    return result


def _with_numbers_read(form: RuleForm) -> Any:
    """Parameters take numbers and rows as the API writes them, and not as the page does."""
    data: Any = copy(form.data)
    converting = NumberField | WatchedValue | ValueRowsField | WantedRowsField | ItemRowsField
    for name, value in form.cleaned_data.items():
        if isinstance(form.fields[name], converting):
            data[name] = value
    return data


def _when(deal: Deal, rule: Rule) -> datetime | None:
    """The moment of a time rule's occurrence, if it watches a date of the deal itself."""
    schedule = schedule_of(rule)
    if schedule is None or model_of(schedule.field) is not Deal:
        return None
    value = TIMED[rule.trigger].values(schedule.field, [deal])[deal.pk]
    return schedule.next_moment(value, timezone.now(), rule.company.zone)


def _try_on(deal: Deal, rule: Rule, result: Preview) -> None:
    deal.stage = rule.stage or deal.stage  # where it will be whenever the rule acts
    _judge(situation_on(rule, deal), result)


def _judge(situation: Situation, result: Preview) -> None:
    if objection := conditions.all_hold(situation):
        result.warnings.append(objection.message)
    if is_digest(situation.rule) and not (situation.digest and situation.digest["count"]):
        result.warnings.append(_("At present there is nothing to list for this deal's owner."))
        return
    show_action(situation, result)


def show_action(situation: Situation, result: Preview) -> None:
    action, result.situation = ACTIONS[situation.rule.action], situation
    try:
        verdict = action.prepare(situation)
        if isinstance(verdict, Proposal):
            result.proposal, result.plan = verdict, action.plan(verdict)
            result.in_full = action.in_full(verdict, situation.facts)
        else:
            result.warnings.append(verdict.message)
        if action.message_label and (result.proposal is None or result.proposal.text):
            result.text = situation.text()
    except TextFailed as error:
        result.errors.append(str(error))
