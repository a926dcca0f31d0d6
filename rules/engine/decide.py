"""The one judge of what a rule does about an event. It has no effects and makes no queries."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from firmspace.companies.models import Operation
from firmspace.outbound.errors import ErrorClass
from rules.actions import ALL_ACTIONS, LOCAL
from rules.actions.situation import Situation
from rules.actions.verdicts import Cancel, Proposal, Refusal, Shadow, Skip, Verdict, Wait
from rules.engine import conditions, evidence, restraints, standing
from rules.engine.checks import Check, Finding
from rules.engine.occasions import is_meant_for, occasion_stands
from rules.language.text import TextFailed
from rules.language.triggers import triggers_hearing
from rules.models import Mode, Rule

LONGEST_CHAIN = 3


def fits(situation: Situation) -> bool:
    """Whether the event, as it happens, makes a job of this rule."""
    return misfit(situation) is None


def misfit(situation: Situation) -> Verdict | None:
    """Why the event makes no job of this rule."""
    return _first_objection(AT_THE_EVENT, situation)


def decide(situation: Situation) -> Verdict:
    """What to do now that the job is due. The first check that objects has the last word."""
    verdict = _first_objection(WHEN_DUE, situation) or _prepare(situation)
    if situation.rule.mode == Mode.SHADOW and isinstance(verdict, Proposal | Refusal):
        return _shadow(situation.rule, verdict)
    return verdict


def explain(situation: Situation, *, at_the_event: bool = False) -> list[Finding]:
    """All that `decide`, or `fits`, looks at, in order. The first that has not passed decides."""
    findings = []
    for check in AT_THE_EVENT if at_the_event else WHEN_DUE:
        verdict, compared = check.objection(situation), tuple(check.compared(situation))
        findings.append(Finding(check.name, check.label, verdict is None, verdict, compared))
    if not at_the_event and all(finding.passed for finding in findings):
        verdict, label = _prepare(situation), _("The action can be carried out")
        findings.append(Finding("action", label, isinstance(verdict, Proposal), verdict))
    return findings


def foresee(situation: Situation, proposal: Proposal) -> None:
    """Show in the facts that the rule has acted, for the jobs that are decided after this one."""
    restraints.count_use(situation)
    if action := LOCAL.get(situation.rule.action):
        action.foresee(proposal, situation.facts)


def _first_objection(checks: Sequence[Check], situation: Situation) -> Verdict | None:
    for check in checks:
        if verdict := check.objection(situation):
            return verdict
    return None


def _prepare(situation: Situation) -> Proposal | Refusal | Skip:
    try:
        return ALL_ACTIONS[situation.rule.action].prepare(situation)
    except TextFailed as error:
        return Refusal("text_failed", str(error), ErrorClass.BUSINESS_RULE)


def _shadow(rule: Rule, verdict: Proposal | Refusal) -> Shadow:
    if isinstance(verdict, Proposal):
        return Shadow("shadow", ALL_ACTIONS[rule.action].plan(verdict), verdict)
    return Shadow("shadow", _("It would fail: %(reason)s") % {"reason": verdict.message}, verdict)


def _rule_is_not_off(situation: Situation) -> Cancel | None:
    return Cancel() if situation.rule.mode == Mode.OFF else None


def _happened_in_stage(situation: Situation) -> Skip | None:
    if situation.rule.stage_id not in (None, situation.event.stage_id):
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
        return Refusal(
            "chain_too_deep", message % {"limit": LONGEST_CHAIN}, ErrorClass.BUSINESS_RULE
        )
    return None


def _same_trigger(situation: Situation) -> Skip | None:
    rule, event = situation.rule, situation.event
    is_heard = rule.trigger == event.type or rule.trigger in triggers_hearing(event.type)
    if not (is_heard and is_meant_for(rule, event)):
        return Skip("rule_changed", _("The rule now has another trigger."))
    return None


_TRIGGER = Check("trigger", gettext_lazy("The trigger fits"), _same_trigger, evidence.trigger)
_ROLLOUT = Check(
    "rollout",
    gettext_lazy("The record is part of the roll-out"),
    restraints.in_rollout,
    restraints.rollout_compared,
)
_CONDITIONS = Check(
    "conditions", gettext_lazy("The conditions hold"), conditions.all_hold, conditions.compared
)
_IN_STAGE = gettext_lazy("The deal is in the rule's stage")

# Of these, only the conditions look at the facts. A rule without any is judged with none loaded.
AT_THE_EVENT = (
    Check("mode", gettext_lazy("The rule is not off"), _rule_is_not_off, evidence.mode),
    _TRIGGER,
    Check("stage", _IN_STAGE, _happened_in_stage, evidence.stage_then),
    _ROLLOUT,
    _CONDITIONS,
)
WHEN_DUE = (
    Check("mode", gettext_lazy("The rule is running"), _rule_is_on, evidence.running),
    Check("depth", gettext_lazy("The chain of rules is short enough"), _chain_is_short),
    Check(
        "working_hours",
        gettext_lazy("The rule may act at this hour"),
        restraints.in_working_hours,
        restraints.hours_compared,
    ),
    _TRIGGER,
    Check("stage", _IN_STAGE, standing.still_in_stage, evidence.stage_now),
    Check("record", gettext_lazy("The record still exists"), standing.record_exists),
    Check(
        "fact", gettext_lazy("What happened still stands"), standing.still_true, evidence.outcome
    ),
    Check(
        "document",
        gettext_lazy("No document has changed"),
        standing.document_stands,
        evidence.document,
    ),
    Check("occasion", gettext_lazy("Its occasion has not passed"), occasion_stands),
    _ROLLOUT,
    _CONDITIONS,
    Check(
        "frequency",
        gettext_lazy("The rule has not acted too often"),
        restraints.not_used_up,
        restraints.uses_compared,
    ),
)
