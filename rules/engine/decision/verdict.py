"""What the checks and the action make of a situation. It makes no query, so simulations use it."""

from collections.abc import Sequence
from copy import copy

from django.utils.translation import gettext as _

from rules.actions import ALL_ACTIONS, LOCAL, OUTSIDE
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal, Shadow, Skip, Verdict
from rules.engine.decision.checks import limits, steps
from rules.engine.decision.checks.basic import AT_THE_EVENT, HEARING, when_due
from rules.engine.decision.checks.findings import Check, Finding
from rules.language.work import Cap, TextFailed
from rules.models import Mode, Rule


def fits(situation: Situation) -> bool:
    """Whether the event, as it happens, makes a job of this rule."""
    return misfit(situation) is None


def hears(situation: Situation) -> bool:
    """Whether it `fits` but for its conditions."""
    return _first_objection(HEARING, situation) is None


def misfit(situation: Situation) -> Verdict | None:
    """Why the event makes no job of this rule."""
    return _first_objection(AT_THE_EVENT, situation)


def decide(situation: Situation) -> Verdict:
    """What to do now that the job is due. The first check that objects has the last word."""
    verdict = _first_objection(when_due(situation.rule), situation) or _prepare(situation)
    if situation.rule.mode == Mode.SHADOW and isinstance(verdict, Proposal | Refusal):
        return _shadow(situation.rule, verdict)
    return verdict


def explain(situation: Situation, *, at_the_event: bool = False) -> list[Finding]:
    """All that `decide`, or `fits`, looks at, in order. The first that has not passed decides."""
    findings = []
    for check in AT_THE_EVENT if at_the_event else when_due(situation.rule):
        verdict, compared = check.objection(situation), tuple(check.compared(situation))
        findings.append(Finding(check.name, check.label, verdict is None, verdict, compared))
    if not at_the_event and all(finding.passed for finding in findings):
        verdict, label = _prepare(situation), _("The action can be carried out")
        findings.append(Finding("action", label, isinstance(verdict, Proposal), verdict))
    return findings


def simulate_effect(situation: Situation, proposal: Proposal) -> None:
    """Show in the facts that the rule has acted, for the jobs that are decided after this one."""
    limits.count_use(situation)
    if calling := OUTSIDE.get(situation.rule.action):
        calling.simulate_call(proposal, situation)
    if (action := LOCAL.get(situation.rule.action)) is None:
        return
    activity = situation.facts.activity
    before = copy(situation.deal) if activity.fields else None
    action.simulate(proposal, situation.facts)
    if activity.fields:
        action.count(proposal, activity)
    if before and (deal := situation.deal):
        activity.follow(before, deal, situation.now)


def _first_objection(checks: Sequence[Check], situation: Situation) -> Verdict | None:
    for check in checks:
        if verdict := check.objection(situation):
            return verdict
    return None


def _prepare(situation: Situation) -> Proposal | Refusal | Skip:
    action = ALL_ACTIONS[situation.rule.action]
    try:
        with Cap():  # for all of its texts together
            verdict = steps.choice(situation) or action.prepare(situation)
    except TextFailed as error:
        verdict = Refusal.of_rule(error.code, str(error))
    # A stand-in is no amount, date or address, and the real output may well be one.
    return (isinstance(verdict, Refusal) and steps.unforeseeable(situation)) or verdict


def _shadow(rule: Rule, verdict: Proposal | Refusal) -> Shadow:
    if isinstance(verdict, Proposal):
        action = ALL_ACTIONS[rule.action]
        line = f"{action.plan(verdict)} {action.assumes if rule.step_key else ''}".strip()
        return Shadow("shadow", line, verdict, action.expected_output(verdict))
    return Shadow("shadow", _("It would fail: %(reason)s") % {"reason": verdict.message}, verdict)
