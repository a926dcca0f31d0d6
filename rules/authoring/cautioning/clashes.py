"""Rules that work against each other, miss each other's writes, or set each other off."""

from collections.abc import Iterator
from functools import cache

from django.utils.translation import gettext as _

from firmspace.events.catalogue import DEAL_CREATED, STAGE_ENTERED
from rules.actions.local.move_stage import MoveStage
from rules.actions.outside.send_email import CUSTOMER, SendEmail
from rules.authoring.cautioning.caution import Caution
from rules.engine.decision.checks.basic import LONGEST_CHAIN
from rules.models import Mode, Rule
from rules.triggers import TRIGGERS, triggers_hearing
from rules.triggers.hearing import Stages, circle_through, is_repeat, would_hear
from rules.triggers.manual import MANUAL
from rules.triggers.records.changed import CHANGED, watched_by
from rules.triggers.records.deals import CLOSING_KINDS


def found(
    rule: Rule, others: list[Rule], everyone: list[Rule], stages: Stages
) -> Iterator[Caution]:
    for other in others:
        if clash := _opposing(rule, other, stages) or _same_recipient(rule, other, stages):
            yield clash
            continue
        for mover, listener in ((rule, other), (other, rule)):
            if _misses(listener, mover, stages) and not _is_bridged(mover, listener, everyone):
                yield _unheard(mover, listener, other, stages)


def circle(rule: Rule, rules: list[Rule], stages: Stages) -> Iterator[Caution]:
    if not (way := circle_through(rule, rules, stages)):
        return
    message = _(
        "These rules can set each other off in a circle: %(names)s. "
        "If they keep changing something, they are stopped after %(limit)d times in a row."
    )
    words = {"names": " → ".join(each.name for each in way), "limit": LONGEST_CHAIN}
    others = (_whole(each).pk for each in way if _whole(each) != rule)
    yield Caution("circle", message % words, next(others, None))


def _whole(rule: Rule) -> Rule:
    """A step has the trigger and the stage of its workflow."""
    return rule.workflow or rule


def _target(rule: Rule) -> int | None:
    return rule.params.get("stage_id") if rule.action == MoveStage.name else None


def _opposing(rule: Rule, other: Rule, stages: Stages) -> Caution | None:
    here, there = stages.get(_target(rule) or 0), stages.get(_target(other) or 0)
    if not here or not there or here == there:
        return None
    if (_whole(rule).stage_id, _whole(other).stage_id) == (there.pk, here.pk):
        message = _(
            "This rule moves deals from “%(there)s” to “%(here)s”, and “%(rule)s” moves them back."
        )
    elif _coincide(rule, other, stages):
        message = _(
            "On the same occasion, this rule can move a deal to “%(here)s” "
            "and “%(rule)s” can move it to “%(there)s”."
        )
    else:
        return None
    words = {"here": here, "there": there, "rule": other}
    return Caution("opposing_moves", message % words, _whole(other).pk)


def _same_recipient(rule: Rule, other: Rule, stages: Stages) -> Caution | None:
    if not rule.action == other.action == SendEmail.name:
        return None
    recipients = {each.params.get("to", CUSTOMER).casefold() for each in (rule, other)}
    if len(recipients) > 1 or not _coincide(rule, other, stages):
        return None
    message = _("“%(rule)s” can e-mail the same person on the same occasion.")
    return Caution("same_recipient", message % {"rule": other}, _whole(other).pk)


def _coincide(rule: Rule, other: Rule, stages: Stages) -> bool:
    """Whether one thing that happens can set off both. Their conditions may yet part them."""
    rule, other = _whole(rule), _whole(other)
    in_one_stage = len({rule.stage_id, other.stage_id} - {None}) < 2
    shared = (_occasions(rule, stages) & _occasions(other, stages)) - {MANUAL.name}
    return in_one_stage and bool(shared) and _schedule(rule) == _schedule(other)


def _schedule(rule: Rule) -> dict[str, object]:
    """The hour does not make it another occasion."""
    minor = ("at", "include_past")
    return {key: value for key, value in rule.trigger_params.items() if value and key not in minor}


def _occasions(rule: Rule, stages: Stages) -> set[str]:
    """The events that the rule hears, and those that usually come with them."""
    heard = {rule.trigger, *_events_heard_by(rule.trigger)}
    if rule.trigger == STAGE_ENTERED.name:
        stage = stages.get(rule.stage_id or 0)
        heard |= {name for name, kind in CLOSING_KINDS.items() if not stage or stage.kind == kind}
        if stage in (None, next(iter(stages.values()), None)):
            heard.add(DEAL_CREATED.name)
    return heard


@cache
def _events_heard_by(trigger: str) -> list[str]:
    return [name for name in TRIGGERS if trigger in triggers_hearing(name)] or [trigger]


def _misses(listener: Rule, mover: Rule, stages: Stages) -> bool:
    """Whether the listener would have heard of the move or edit, had a person made it."""
    is_edit = _target(mover) in stages if _target(mover) else listener.trigger in CHANGED
    if mover.announce or not is_edit or is_repeat(listener, mover):
        return False
    return would_hear(listener, mover, stages)


def _is_bridged(mover: Rule, listener: Rule, everyone: list[Rule]) -> bool:
    work = (listener.action, listener.params, listener.message)
    steps = (rule for rule in everyone if rule.follows_id == mover.pk and rule.mode != Mode.OFF)
    return any((step.action, step.params, step.message) == work for step in steps)


def _unheard(mover: Rule, listener: Rule, other: Rule, stages: Stages) -> Caution:
    stage, watched = stages.get(_target(mover) or 0), watched_by(listener)
    words = {"listener": listener, "mover": mover, "stage": stage}
    if stage:
        message = _("“%(listener)s” will not hear it when “%(mover)s” moves a deal to “%(stage)s”.")
    else:
        message = _(
            "“%(listener)s” will not hear it when “%(mover)s” changes the field it watches."
        )
    # A step would have the placeholders of the mover's trigger, and so no `change`.
    in_a_workflow = _whole(mover).is_workflow or _whole(listener).is_workflow
    sequence = None if watched or in_a_workflow else (mover.pk, listener.pk)
    code = "unheard_move" if stage else "unheard_change"
    return Caution(code, message % words, _whole(other).pk, sequence, mover.pk)
