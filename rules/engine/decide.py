"""The one judge of what a rule does about an event. It has no effects and makes no queries."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from firmspace.billing.models import Document, Status
from firmspace.companies.models import Operation
from firmspace.crm.models import Stage, Task
from firmspace.events import catalogue
from firmspace.outbound.errors import ErrorClass
from rules.actions import ALL_ACTIONS, LOCAL
from rules.actions.situation import Situation
from rules.actions.verdicts import Cancel, Proposal, Refusal, Shadow, Skip, Verdict, Wait
from rules.engine import conditions, evidence, restraints
from rules.engine.checks import Check, Finding, Objection
from rules.engine.occasions import REQUEST, first_type, is_meant_for, occasion_stands
from rules.language.text import TextFailed
from rules.language.triggers import ARRIVALS, triggers_hearing
from rules.models import Mode, Rule

LONGEST_CHAIN = 3
CLOSING_KINDS = {catalogue.DEAL_WON.name: Stage.Kind.WON, catalogue.DEAL_LOST.name: Stage.Kind.LOST}
_LEFT_STAGE = Objection("left_stage", lambda: _("The deal has left this stage."))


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


def _still_in_stage(situation: Situation) -> Skip | None:
    stage_id, deal = situation.rule.stage_id, situation.deal
    if stage_id is None:
        return None
    if situation.event.deal_id is None:
        return Skip("rule_changed", _("The rule now needs a deal, and this event has none."))
    if deal is None:
        return Skip("record_deleted", _("The deal has been deleted."))
    if deal.stage_id != stage_id or (
        _happened_again(situation) and situation.event.type in ARRIVALS
    ):
        return _LEFT_STAGE.to(situation)
    return None


def _record_exists(situation: Situation) -> Refusal | None:
    if situation.event.subject_id is not None and situation.subject is None:
        return Refusal("record_deleted", _("The record that this was about has been deleted."))
    return None


def _still_true(situation: Situation) -> Skip | None:
    event, subject = situation.event, situation.subject
    if event.type in CLOSING_KINDS and situation.deal:
        stage = situation.facts.get(Stage, situation.deal.stage_id)
        if not stage or stage.kind != CLOSING_KINDS[event.type] or _happened_again(situation):
            return Skip("no_longer_true", _("The deal's outcome has changed since."))
    completed = event.type == catalogue.TASK_COMPLETED.name
    if completed and isinstance(subject, Task) and (not subject.done or _happened_again(situation)):
        return Skip("no_longer_true", _("The task has been reopened."))
    return None


def _document_stands(situation: Situation) -> Skip | None:
    event, document = situation.event, situation.subject
    if not isinstance(document, Document):
        return None
    if document.status == Status.CANCELLED:
        return Skip("no_longer_true", _("The document has been cancelled."))
    if first_type(event) == "invoice.overdue" and document.status == Status.PAID:
        return Skip("no_longer_true", _("The invoice has been paid."))
    if first_type(event) == "invoice.paid" and document.status != Status.PAID:
        return Skip("no_longer_true", _("A payment has been taken back."))
    if _happened_again(situation):
        return Skip("no_longer_true", _("A payment has been taken back."))
    if REQUEST in event.data and not _has_happened(first_type(event), document):
        return Skip("no_longer_true", _("What the rule waits for is not true of this document."))
    if situation.deal and document.deal_id != event.deal_id:
        return Skip("no_longer_true", _("The document no longer belongs to this deal."))
    if document.contact_id not in (None, event.contact_id):
        return Skip("no_longer_true", _("The document now has another customer."))
    return None


def _has_happened(event_type: str, document: Document) -> bool:
    """A published event proves its fact. A request for a job does not."""
    verb = event_type.partition(".")[2]
    if verb == Status.SENT:
        return document.sent_at is not None
    return verb not in Status.values or verb == document.status


def _happened_again(situation: Situation) -> bool:
    """It was undone and done anew, as when a deal comes back. That job takes this one's place."""
    event = situation.event
    key = situation.rule.pk, event.subject_id or 0, event.type
    newest = situation.facts.newest_events.get(key, event.pk)
    return bool(newest != event.pk and (newest > event.pk or REQUEST not in event.data))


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
    Check("stage", _IN_STAGE, _still_in_stage, evidence.stage_now),
    Check("record", gettext_lazy("The record still exists"), _record_exists),
    Check("fact", gettext_lazy("What happened still stands"), _still_true, evidence.outcome),
    Check("document", gettext_lazy("No document has changed"), _document_stands, evidence.document),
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
