"""What is allowed in a rule or workflow, and probably not meant. It can be saved regardless."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from django.utils.translation import gettext as _

from firmspace.crm.models import Stage
from firmspace.events.catalogue import DEAL_CREATED, MESSAGE_RECEIVED, STAGE_ENTERED
from firmspace.mail.models import Mailbox
from rules.actions.local.move_stage import MoveStage
from rules.actions.outside.send_email import CUSTOMER, SendEmail
from rules.authoring import sender_cautions
from rules.authoring.cautioning import (
    connections as crm_cautions,
    forms as form_cautions,
    steps as step_cautions,
)
from rules.authoring.converting.sequence import named
from rules.authoring.references import STAGE, Directory
from rules.engine.decision.checks.basic import LONGEST_CHAIN
from rules.language.conditions import fields_in
from rules.language.fields import NOT_REPLIED
from rules.models import Mode, Rule
from rules.triggers import TRIGGERS, triggers_hearing
from rules.triggers.hearing import circle_through, is_repeat, would_hear
from rules.triggers.manual import MANUAL
from rules.triggers.records.changed import CHANGED, watched_by
from rules.triggers.records.deals import CLOSING_KINDS

Stages = dict[int, Stage]


@dataclass(frozen=True, slots=True)
class Caution:
    code: str
    message: str
    other_rule_id: int | None = None
    # The way out, if it is a sequence: after the first of these rules, a step like the second.
    sequence: tuple[int, int] | None = None
    quiet_rule_id: int | None = None  # the way out, if that rule should announce its writes
    step: str = ""  # its key, if this is about a step of the workflow


def cautions(rule: Rule) -> list[Caution]:
    directory = Directory(rule.company)
    if rule.replaced_by:
        message = _(
            "This rule has been turned into the workflow “%(name)s”. It only finishes what it had "
            "begun, and then leaves the list."
        )
        replaced = Caution("replaced", message % {"name": rule.replaced_by}, rule.replaced_by_id)
        return [replaced, *_gone(rule, directory)]
    stages: Stages = directory[STAGE].rows
    in_use = Rule.with_steps(rule.company).select_related("workflow").order_by("name", "pk")
    everyone = [each for each in in_use if not each.replaced_by_id]
    own = [rule, *(row for row in everyone if row.workflow_id == rule.pk)]
    acting = [r for r in everyone if r not in own and r.mode not in (Mode.OFF, Mode.SHADOW)]
    found = [*_finishing(rule, in_use), *_gone(rule, directory)]
    found += [Caution(code, text) for code, text in crm_cautions.found(rule, own)]
    if circle := circle_through(rule, [*own, *acting], stages):
        found.append(_circle(circle))
    needs_replies = any(map(if_no_mail_is_read, [*own, *acting]))
    for part in own:
        its = [*_impossible_values(part), *_unread(part), *_clashes(part, acting, everyone, stages)]
        its += [Caution(code, text) for code, text in form_cautions.found(part)]
        if needs_replies:
            its += [Caution(code, text) for code, text in sender_cautions.found(part)]
        found += [replace(caution, step=part.step_key) for caution in its]
    return found + [Caution(code, text, step=key) for key, code, text in step_cautions.found(rule)]


def _finishing(workflow: Rule, in_use: Iterable[Rule]) -> Iterator[Caution]:
    if old := sorted((r for r in in_use if r.replaced_by_id == workflow.pk), key=lambda r: r.pk):
        message = _(
            "Earlier jobs still finish under the rules that this workflow has replaced: %(rules)s. "
            "Changing, pausing or switching off the workflow does not affect them."
        )
        yield Caution("finishing", message % {"rules": named(old)}, old[0].pk)


def _unread(rule: Rule) -> Iterator[Caution]:
    if (consequence := if_no_mail_is_read(rule)) and not Mailbox.reading(rule.company).exists():
        yield Caution("no_incoming_mail", consequence)


def _clashes(
    rule: Rule, others: list[Rule], everyone: list[Rule], stages: Stages
) -> Iterator[Caution]:
    for other in others:
        if clash := _opposing(rule, other, stages) or _same_recipient(rule, other, stages):
            yield clash
            continue
        for mover, listener in ((rule, other), (other, rule)):
            if _misses(listener, mover, stages) and not _is_bridged(mover, listener, everyone):
                yield _unheard(mover, listener, other, stages)


def _whole(rule: Rule) -> Rule:
    """A step has the trigger and the stage of its workflow."""
    return rule.workflow or rule


def if_no_mail_is_read(rule: Rule) -> str:
    """What goes wrong for the rule then, if anything."""
    if rule.trigger == MESSAGE_RECEIVED.name:
        message = _("Without a mailbox whose inbox is read, “%(rule)s” hears of no e-mail.")
    elif NOT_REPLIED in fields_in([*rule.conditions, *rule.exit_when]):
        message = _(
            "Without a mailbox whose inbox is read, “%(rule)s” sees no replies, "
            "and takes every customer for one who has not replied."
        )
    else:
        return ""
    return message % {"rule": rule}


def _gone(rule: Rule, directory: Directory) -> Iterator[Caution]:
    for slot, sentence in directory.gone(rule):
        if slot.field is STAGE and not slot.step:
            advice = _(
                "This rule's stage has been deleted, so it matches nothing. Choose another stage."
            )
        else:
            advice = _("Choose again under “%(label)s”.") % {"label": slot.field.label}
        is_stage = directory[slot.field].model is Stage
        code = "deleted_stage" if is_stage else "missing"
        yield Caution(code, f"{sentence} {advice}", step=slot.step)


def _impossible_values(rule: Rule) -> Iterator[Caution]:
    """A stage or a choice may have been renamed since the rule was saved."""
    if rule.trigger in CHANGED:
        form = TRIGGERS[rule.trigger].params(rule.company, rule.trigger_params)
        for errors in form.errors.values():
            yield Caution("missing", " ".join(map(str, errors)))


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


def _circle(way: list[Rule]) -> Caution:
    message = _(
        "These rules can set each other off in a circle: %(names)s. "
        "If they keep changing something, they are stopped after %(limit)d times in a row."
    )
    words = {"names": " → ".join(rule.name for rule in way), "limit": LONGEST_CHAIN}
    others = (_whole(rule).pk for rule in way if _whole(rule) != way[0])
    return Caution("circle", message % words, next(others, None))
