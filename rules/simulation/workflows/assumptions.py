"""What a simulation cannot know about a step, and takes for granted in order to go on."""

from django.utils.translation import gettext as _

from rules.actions import ALL_ACTIONS, LOCAL, OUTSIDE
from rules.actions.verdicts import Proposal, Shadow
from rules.models import Rule
from rules.models.rule import WAIT
from rules.simulation.world import Simulated
from rules.triggers import trigger_named

SUPPOSED = 0  # the id of an event that is only supposed


def assumptions_of(result: Simulated) -> list[str]:
    if result.run is None:
        return []
    step, verdict = result.situation.rule, result.verdict
    not_held = _("Assumes that no approval, pause or outage delays the run.")
    sentences = [not_held] if result.waits_for else []
    chosen = verdict.instead if isinstance(verdict, Shadow) else verdict
    if step.action == WAIT and isinstance(chosen, Proposal):
        sentences.append(_of_a_wait(step, chosen))
    elif step.action not in LOCAL and isinstance(verdict, Proposal):
        sentences.append(_of_a_call(step))
    return list(filter(None, sentences))


def _of_a_wait(step: Rule, chosen: Proposal) -> str:
    words = {"trigger": trigger_named(step.trigger).in_words(step)}
    if "event" not in chosen.values:
        return _("Assumes that the time runs out before %(trigger)s.") % words
    if chosen.values["event"]["id"] == SUPPOSED:
        return _("Assumes that halfway through the wait %(trigger)s.") % words
    return ""


def _of_a_call(step: Rule) -> str:
    if step.action not in OUTSIDE:
        return _("Assumes that the external worker does its job at once.")
    if own := ALL_ACTIONS[step.action].assumes:
        return str(own)
    if ALL_ACTIONS[step.action].is_mail:
        return _("Assumes that the e-mail goes out at the first try.")
    if ALL_ACTIONS[step.action].outputs:
        return _("Assumes that the call succeeds. Later steps get “…” in place of its answer.")
    return _("Assumes that the receiver confirms the call at the first try.")
