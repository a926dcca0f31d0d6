"""What a rule must pass at the event, and again when its job is due: the lists at the end."""

from dataclasses import replace

from django.utils.translation import gettext as _, gettext_lazy

from firmspace.companies.models import Operation
from rules.actions.situation import Situation
from rules.actions.verdicts import Cancel, Refusal, Skip, Stop, Wait
from rules.engine.decision.checks import conditions, evidence, limits, restarts, rounds, steps
from rules.engine.decision.checks.findings import Check, Objection
from rules.models import Mode, Rule
from rules.models.rule import BRANCH, CARRY_OVER, WAIT
from rules.triggers import is_meant_for, trigger_behind, trigger_for
from rules.triggers.base import REQUEST, happened_again
from rules.triggers.records.deals import ARRIVALS
from rules.triggers.records.documents import document_stands
from rules.triggers.timetable.trigger import is_about_a_list

LONGEST_CHAIN = 3
_LEFT_STAGE = Objection("left_stage", lambda: _("The deal has left this stage."))
_CAME_BACK = Objection(
    "left_stage", lambda: _("The deal has left this stage and come back, so a newer job counts.")
)
_NOT_IN_STAGE = Objection("left_stage", lambda: _("The deal is not in the rule's stage."))
_STAGE_EDITED = Objection("left_stage", lambda: _("The rule has been changed to another stage."))


def _rule_is_not_off(situation: Situation) -> Cancel | Skip | None:
    if situation.rule.is_retired:
        return Skip("rule_replaced", _("The rule has been turned into a workflow."))
    return Cancel() if situation.rule.mode == Mode.OFF else None


def _happened_in_stage(situation: Situation) -> Skip | None:
    event = situation.event
    if situation.rule.stage_id not in (None, event.stage_id) and not is_about_a_list(event):
        return Skip("other_stage", _("The deal was not in the rule's stage."))
    return None


def _rule_is_on(situation: Situation) -> Cancel | Wait | None:
    if situation.rule.mode == Mode.OFF:
        return Cancel()
    if situation.rule.mode == Mode.PAUSED or situation.company.operation == Operation.STOPPED:
        return Wait()
    return None


def _chain_is_short(situation: Situation) -> Refusal | None:
    if situation.event.depth > LONGEST_CHAIN:
        message = _("Rules have set each other off more than %(limit)d times in a row.")
        return Refusal.of_rule("chain_too_deep", message % {"limit": LONGEST_CHAIN})
    return None


def _same_trigger(situation: Situation) -> Skip | None:
    rule, event = situation.rule, situation.event
    if not is_meant_for(rule, event):
        return Skip("rule_changed", _("The rule now has another trigger."))
    return trigger_for(event.type).misfit(rule, event)


def still_in_stage(situation: Situation) -> Skip | None:
    stage_id, deal = situation.rule.stage_id, situation.deal
    if stage_id is None or is_about_a_list(situation.event):
        return None
    if situation.event.deal_id is None:
        return Skip("rule_changed", _("The rule now needs a deal, and this event has none."))
    if deal is None:
        return Skip("record_deleted", _("The deal has been deleted."))
    is_there = deal.stage_id == stage_id
    if is_there and not (happened_again(situation) and situation.event.type in ARRIVALS):
        return None
    if situation.event.stage_id == stage_id:
        return (_CAME_BACK if is_there else _LEFT_STAGE).to(situation)
    # Only a job that was asked for is made whatever the stage.
    return (_NOT_IN_STAGE if situation.event.remark(REQUEST) else _STAGE_EDITED).to(situation)


def record_exists(situation: Situation) -> Refusal | Skip | None:
    """Beside another CRM, records are deleted and merged by people who never see our warnings."""
    if situation.event.subject_id is not None and situation.subject is None:
        verdict = Skip if situation.company.is_connected else Refusal
        return verdict("record_deleted", _("The record that this was about has been deleted."))
    return None


def _record_of_run_exists(situation: Situation) -> Stop | None:
    """A stop, because in shadow mode a run goes on after a refusal."""
    gone = record_exists(situation)
    return Stop(gone.code, gone.message) if gone else None


def still_true(situation: Situation) -> Skip | None:
    trigger = trigger_for(situation.event.type)
    return None if trigger.is_made_by_engine else trigger.still_holds(situation)


def occasion_stands(situation: Situation) -> Skip | None:
    """Unlike what a person did, a time must still stand for each step of its sequence."""
    trigger = trigger_behind(situation.event)
    return trigger.still_holds(situation) if trigger.is_made_by_engine else None


_TRIGGER = Check("trigger", gettext_lazy("The trigger fits"), _same_trigger, evidence.trigger)
_ROLLOUT = Check(
    "rollout",
    gettext_lazy("The record is part of the roll-out"),
    limits.in_rollout,
    limits.rollout_compared,
)
_CONDITIONS = Check(
    "conditions", gettext_lazy("The conditions hold"), conditions.all_hold, conditions.compared
)
_RUNNING = Check("mode", gettext_lazy("The rule is running"), _rule_is_on, evidence.running)
_HOURS = Check(
    "working_hours",
    gettext_lazy("The rule may act at this hour"),
    limits.in_working_hours,
    limits.hours_compared,
)
_EXISTS = gettext_lazy("The record still exists")
_OUTPUTS = Check(
    "outputs", gettext_lazy("The earlier steps' outputs are there"), steps.outputs_are_there
)
_IN_STAGE = gettext_lazy("The deal is in the rule's stage")

# These look at no facts, so a rule without conditions is judged with none loaded.
HEARING = (
    Check("mode", gettext_lazy("The rule is not off"), _rule_is_not_off, evidence.mode),
    _TRIGGER,
    Check("stage", _IN_STAGE, _happened_in_stage, evidence.stage_then),
    _ROLLOUT,
)
AT_THE_EVENT = (*HEARING, replace(_CONDITIONS, objection=conditions.may_hold))
WHEN_DUE = (
    _RUNNING,
    Check("depth", gettext_lazy("The chain of rules is short enough"), _chain_is_short),
    _HOURS,
    _TRIGGER,
    Check("stage", _IN_STAGE, still_in_stage, evidence.stage_now),
    Check("record", _EXISTS, record_exists),
    Check("restart", gettext_lazy("Its sequence has not begun anew"), restarts.not_restarted),
    Check("fact", gettext_lazy("What happened still stands"), still_true, evidence.outcome),
    Check("document", gettext_lazy("No document has changed"), document_stands, evidence.document),
    Check("occasion", gettext_lazy("Its occasion has not passed"), occasion_stands),
    Check("round", gettext_lazy("Its schedule still calls for it"), rounds.round_stands),
    _ROLLOUT,
    _CONDITIONS,
    Check(
        "frequency",
        gettext_lazy("The rule has not acted too often"),
        limits.not_used_up,
        limits.uses_compared,
    ),
)
_FOR_ANY_STEP = (
    _RUNNING,
    Check("run", gettext_lazy("Its run is at this step"), steps.run_is_here),
    _HOURS,
    Check("exit", gettext_lazy("No exit condition holds"), steps.not_exited, steps.exit_compared),
    Check("stage", _IN_STAGE, steps.still_in_stage, steps.stage_compared),
    Check("record", _EXISTS, _record_of_run_exists),
    Check("restart", gettext_lazy("Its workflow has not begun anew"), steps.not_replaced),
    Check("occasion", gettext_lazy("Its occasion has not passed"), steps.occasion_stands),
)
# A branch's conditions choose its way, and a wait's are about the event that it waits for.
_FOR_A_STEP = {BRANCH: (*_FOR_ANY_STEP, _OUTPUTS), WAIT: _FOR_ANY_STEP}
_FOR_AN_ACTING_STEP = (*_FOR_ANY_STEP, _OUTPUTS, _CONDITIONS)


def when_due(rule: Rule) -> tuple[Check, ...]:
    if rule.action == CARRY_OVER:  # the write has happened, and only the CRM can overrule it
        return (_RUNNING,)
    return _FOR_A_STEP.get(rule.action, _FOR_AN_ACTING_STEP) if rule.step_key else WHEN_DUE
