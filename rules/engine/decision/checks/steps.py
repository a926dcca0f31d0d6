"""What only a workflow's steps are asked: whether their run goes on, and which branch it takes."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext as _

from firmspace.crm.models import CustomField
from firmspace.events import catalogue
from firmspace.events.models import Event
from rules.actions.situation import Situation
from rules.actions.verdicts import Cancel, Proposal, Refusal, Stop, Unforeseeable
from rules.engine.decision.checks import conditions, evidence, rounds
from rules.engine.decision.checks.findings import Compared
from rules.language.comparing import OPERATORS
from rules.language.conditions import all_in_words, clauses
from rules.language.placeholders import ASSUMED, OUTPUTS
from rules.language.text import OutputMissing
from rules.models import Mode, Rule, Run
from rules.models.rule import BRANCH, WAIT
from rules.triggers import REVERSIBLE, trigger_for, trigger_named
from rules.triggers.base import REQUEST, happened_again
from rules.triggers.records.deals import CLOSING_KINDS
from rules.triggers.records.documents import document_stands
from rules.triggers.steps import TOLD_BY_AN_EVENT, awaited, run_of


def run_is_here(situation: Situation) -> Cancel | Stop | None:
    """Stopping a run cancels its job, except for one that a worker holds at that moment."""
    run = run_of(situation)
    if not run.is_at(situation.rule.pk):
        return Cancel()
    if run.has_shadowed and run.workflow.mode not in (Mode.SHADOW, Mode.PAUSED):
        return Stop("shadow_ended", _("The run began in shadow mode, so it does not act."))
    return None


def not_exited(situation: Situation) -> Stop | Refusal | None:
    if not (exit_when := run_of(situation).workflow.exit_when):
        return None
    if objection := conditions.all_hold(_leaving(situation)):
        return objection if isinstance(objection, Refusal) else None
    words = all_in_words(exit_when, situation.facts.all(CustomField))
    return Stop("exited", _("The workflow ends when this is so: %(clause)s.") % {"clause": words})


def exit_compared(situation: Situation) -> list[Compared]:
    return conditions.compared(_leaving(situation))


def still_in_stage(situation: Situation) -> Stop | None:
    run, origin = run_of(situation), _origin(situation)
    if (stage_id := run.workflow.stage_id) is None:
        return None
    if origin.deal is None:
        return Stop("record_deleted", _("The deal has been deleted."))
    heard = _heard(situation)
    if origin.deal.stage_id in (stage_id, run.moved_to, heard and _stage_led_to(heard, run)):
        return None
    if run.event.stage_id != stage_id:
        return Stop("left_stage", _("The deal is not in the workflow's stage."))
    return Stop("left_stage", _("The deal has left this stage."))


def stage_compared(situation: Situation) -> Iterator[Compared]:
    return evidence.stage_now(_origin(situation))


def _stage_led_to(heard: Event, run: Run) -> int | None:
    """A run that waits for its trigger's deal to move on is not stopped by that move."""
    is_move = heard.type in (catalogue.STAGE_ENTERED.name, *CLOSING_KINDS)
    return heard.stage_id if is_move and heard.deal_id == run.event.deal_id else None


def is_replaceable(workflow: Rule, event: Event) -> bool:
    """Whether the same happening again begins anew, and is not just a further occasion."""
    is_any_stage = event.type == catalogue.STAGE_ENTERED.name and workflow.stage_id is None
    return event.type in REVERSIBLE and not is_any_stage and REQUEST not in event.data


def replaced() -> Stop:
    return Stop("replaced", _("The workflow has begun anew, and a newer run counts."))


def not_replaced(situation: Situation) -> Stop | None:
    """The newer run's start stops this one, but may itself still be waiting."""
    workflow, event = (origin := _origin(situation)).rule, origin.event
    will_start = is_replaceable(workflow, event) and not workflow.has_frequency_limit
    return replaced() if will_start and happened_again(origin) else None


def occasion_stands(situation: Situation) -> Stop | None:
    """What began the run must hold until it acts. A time, an outcome or a document must go on."""
    run, origin = run_of(situation), _origin(situation)
    has_moved_it = origin.deal and origin.deal.stage_id == run.moved_to
    if run.outlives_occasion or has_moved_it or _heard(situation):
        return None
    trigger = trigger_for(run.event.type)
    must_hold = not run.has_acted or trigger.is_made_by_engine or trigger.name in CLOSING_KINDS
    skip = (trigger.still_holds(origin) if must_hold else None) or document_stands(origin)
    if not (skip or run.has_acted):
        skip = rounds.left_the_scope(origin)
    return Stop(skip.code, skip.message) if skip else None


def outputs_are_there(situation: Situation) -> Refusal | None:
    """For conditions. A text notices as it is filled in."""
    assumed = _assumed(situation)
    for clause in clauses(situation.rule.conditions):
        for path, op, _value in clause:
            compares = path.startswith(f"{OUTPUTS}.") and OPERATORS[op].test
            if (
                compares
                and not path.startswith(assumed)
                and conditions.value_at(path, situation) is None
            ):
                return Refusal.of_rule(OutputMissing.code, str(OutputMissing(path)))
    return None


def unforeseeable(situation: Situation) -> Unforeseeable | None:
    """If the step's action names an output that has only been assumed."""
    texts = f"{situation.rule.message} {situation.rule.params}"
    if not any(start in texts for start in _assumed(situation)):
        return None
    message = _("What this step does depends on an answer that only a real run would get.")
    return Unforeseeable("needs_real_output", message)


def _assumed(situation: Situation) -> tuple[str, ...]:
    """How the paths of such outputs begin."""
    outputs = situation.event.data.get(OUTPUTS, {})
    return tuple(f"{OUTPUTS}.{key}." for key, output in outputs.items() if ASSUMED in output)


def choice(situation: Situation) -> Proposal | Refusal | None:
    """The way on from a branch or a wait, with the grounds for it."""
    if situation.rule.action == BRANCH:
        return _by_conditions(situation)
    return _by_event(situation) if situation.rule.action == WAIT else None


def _by_conditions(situation: Situation) -> Proposal | Refusal:
    if isinstance(objection := conditions.all_hold(situation), Refusal):
        return objection
    values = [
        {"condition": each.label, "found": each.found, "holds": each.holds}
        for each in conditions.compared(situation)
    ]
    words = {"clause": all_in_words(situation.rule.conditions, situation.facts.all(CustomField))}
    if objection:
        text, branch = _("If %(clause)s: no.") % words, "else"
    else:
        text, branch = _("If %(clause)s: yes.") % words, "then"
    return Proposal(text, values={"branch": branch, "values": values})


def _by_event(situation: Situation) -> Proposal:
    """Also an event after the timeout counts, if the job is late: "nothing came" would be false."""
    words = {"trigger": trigger_named(situation.rule.trigger).in_words(situation.rule)}
    if (heard := _heard(situation) or _silent_reply(situation)) is None:
        text = _("Waited until %(trigger)s: it did not happen.") % words
        return Proposal(text, values={"branch": "else"})
    told = {group: heard.data[group] for group in TOLD_BY_AN_EVENT if group in heard.data}
    stage_id = _stage_led_to(heard, run_of(situation))
    about = {"id": heard.pk, "at": heard.at.isoformat(), "stage_id": stage_id}
    text = _("Waited until %(trigger)s: it happened.") % words
    return Proposal(text, values={"branch": "then", "event": about, **told})


def awaits_a_reply(rule: Rule) -> bool:
    return rule.action == WAIT and rule.trigger == catalogue.MESSAGE_RECEIVED.name


def _silent_reply(situation: Situation) -> Event | None:
    """Unsaved. What a mailbox holds at its first reading makes no event, and may be the reply."""
    rule, contact = situation.rule, situation.contact
    if not awaits_a_reply(rule) or rule.conditions or rule.stage_id:
        return None
    at = contact.last_replied_at if contact else None
    return Event(type=rule.trigger, at=at) if at and at > run_of(situation).listens_since else None


def _heard(situation: Situation) -> Event | None:
    signals = situation.facts.signals.get(situation.rule.pk)
    return awaited(run_of(situation), situation.event, signals) if signals else None


def _origin(situation: Situation) -> Situation:
    run = run_of(situation)
    return Situation(run.workflow, run.event, situation.facts, situation.now)


def _leaving(situation: Situation) -> Situation:
    return replace(situation, rule=run_of(situation).workflow.exit_rule())
