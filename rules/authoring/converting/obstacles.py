"""What a sequence of rules can do, and a tree of steps cannot."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from rules.actions import ACTIONS
from rules.authoring.converting.sequence import RuleSequence, named
from rules.authoring.references import Directory
from rules.models import Mode, Rule
from rules.triggers import trigger_named
from rules.triggers.chains import data_trigger


def obstacles(sequence: RuleSequence) -> Iterator[str]:
    directory = Directory(sequence.first.company)
    for rule in sequence.rules:
        reasons = list(_as_a_whole(rule)) or [
            *(sentence for _slot, sentence in directory.gone(rule)),
            *_of_its_followers(rule, sequence),
            *(_as_a_later_step(rule, sequence) if rule.follows_id else ()),
        ]
        yield from (about(rule, reason) for reason in reasons)


def about(rule: Rule, sentence: str) -> str:
    return _("“%(name)s”: %(text)s") % {"name": rule, "text": sentence}


def _as_a_whole(rule: Rule) -> Iterator[str]:
    if rule.replaced_by_id:
        yield _("It has been turned into a workflow already.")
    elif rule.archived_at:
        yield _("The sequence begins with this rule, which has been deleted.")
    elif rule.step_key:
        yield _("This step waits for one of the rules, and could not wait for a step.")
    elif rule.is_workflow:
        yield _("It is a workflow, and one workflow cannot be a step of another.")


def _of_its_followers(rule: Rule, sequence: RuleSequence) -> Iterator[str]:
    for followers in sequence.after(rule), sequence.on_failure(rule):
        if len(slow := list(filter(sequence.takes_time, followers))) > 1:
            message = _(
                "%(rules)s follow it side by side, and a run does one thing at a time. "
                "Let one of them follow the other."
            )
            yield message % {"rules": named(slow)}
    has_a_deal = "deal" in trigger_named(data_trigger(sequence.first)).groups
    if ACTIONS[rule.action].finds == "deal" and has_a_deal and sequence.after(rule):
        yield _("It creates a deal. The steps after it would act on that one, not on the first.")


def _as_a_later_step(rule: Rule, sequence: RuleSequence) -> Iterator[str]:
    first = sequence.first
    if rule.has_frequency_limit or rule.rollout < 100:
        yield _("A step cannot have a frequency limit or a roll-out of its own.")
    if rule.mode in (Mode.SHADOW, Mode.PAUSED) and first.mode not in (rule.mode, Mode.SHADOW):
        message = _("It is in the mode “%(mode)s”, which a single step cannot have.")
        yield message % {"mode": rule.get_mode_display()}
    if first.stage_id and rule.stage_id not in (None, sequence.stage_before(rule)):
        yield _("It is bound to a stage in which a run of this workflow would have stopped.")
