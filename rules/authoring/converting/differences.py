"""Where the workflow will not behave as its rules did."""

from collections.abc import Iterator

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from rules.actions import ACTIONS
from rules.authoring.converting.drafting import DraftedWorkflow
from rules.authoring.converting.obstacles import about
from rules.authoring.converting.sequence import RuleSequence, named
from rules.language.conditions import fields_in
from rules.language.fields import NOT_REPLIED
from rules.models import Mode, Rule
from rules.triggers.base import REQUEST
from rules.triggers.records.deals import CLOSING_KINDS

_SHARED = ("working_hours", "owner", "urgent", "late_after_hours", "review_role")


def differences(draft: DraftedWorkflow) -> Iterator[str]:
    sequence = draft.sequence
    yield from _of_the_whole(sequence)
    for field in map(Rule._meta.get_field, _SHARED):
        name, label = field.attname, capfirst(field.verbose_name)  # type: ignore[union-attr]
        if others := [r for r in sequence.rules if getattr(r, name) != draft.values[name]]:
            like = [rule for rule in sequence.rules if rule not in others][:1]
            message = _("All steps share the setting “%(label)s”. %(rules)s: now as %(like)s.")
            yield message % {"label": label, "rules": named(others), "like": named(like)}
    for rule in sequence.rules:
        reasons = [*_of_a_step(rule, draft), *_of_its_followers(rule, sequence)]
        reasons += _of_a_later_step(rule, sequence) if rule.follows_id else ()
        yield from (about(rule, reason) for reason in reasons)
    for rule in sequence.left_out:
        yield about(rule, _("It is off, so it is left out, with the rules that follow it."))


def _of_the_whole(sequence: RuleSequence) -> Iterator[str]:
    first = sequence.first
    if first.has_frequency_limit:
        yield _(
            "The frequency limit counts each run that starts, even if it stops before it acts. "
            "What the rule has done counts too, and so do its waiting jobs."
        )
    if first.jobs.filter(event__data__has_key=REQUEST).exists():
        yield _("A program that asks for jobs of this rule must ask for runs instead.")
    if not sequence.later:
        return
    yield _(
        "A step's texts show the records as they are when the step before it ends, "
        "not as they were at the trigger."
    )
    yield _(
        "If an action is skipped at the last moment, such as an e-mail to a customer who wants "
        "none, the run goes on. The sequence ended there."
    )
    if first.mode == Mode.SHADOW:
        yield _("Shadow mode goes through all steps. The sequence ended after its first rule.")
    if first.trigger in CLOSING_KINDS:
        yield _("If the deal is reopened, its run stops. The later rules went on.")


def _of_a_step(rule: Rule, draft: DraftedWorkflow) -> Iterator[str]:
    if rule.mode == Mode.REVIEW != draft.mode and rule.review_percent < 100:
        message = _("All of its jobs will wait for an approval, not only %(percent)d in 100.")
        yield message % {"percent": rule.review_percent}


def _of_its_followers(rule: Rule, sequence: RuleSequence) -> Iterator[str]:
    after, on_failure = sequence.after(rule), sequence.on_failure(rule)
    for followers in after, on_failure:
        if len(followers) > 1:
            message = _("%(rules)s follow it one after the other. If one fails, the next waits.")
            yield message % {"rules": named(followers)}
    if on_failure:
        yield _(
            "Its steps for a failure are also taken if an approval is rejected or expires. "
            "The job that failed can no longer be retried."
        )
    if after and ACTIONS[rule.action].finds:
        yield _("The steps after it are about the record that it finds or creates.")


def _of_a_later_step(rule: Rule, sequence: RuleSequence) -> Iterator[str]:
    has_a_stage = sequence.first.stage_id is not None
    if has_a_stage and rule.stage_id is None:
        yield _("It acted in any stage. A run stops when a person moves its deal on.")
    if rule.stage_id and not has_a_stage:
        yield _("Its stage becomes a condition on the stage's name.")
    if rule.conditions and rule.delay != "now":
        yield _("Its conditions are checked after its delay, and no longer also before it.")
    if NOT_REPLIED in fields_in(rule.conditions):
        yield _("“Has not replied” counts from the workflow's trigger, not from the rule before.")
