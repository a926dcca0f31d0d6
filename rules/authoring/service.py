"""Creating, changing and deleting rules."""

from collections.abc import Sequence

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Role
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_triggers
from firmspace.core.validation import refusal
from firmspace.events.records import Records, Write
from firmspace.events.snapshots import snapshot
from rules.actions import ACTIONS, ALL_ACTIONS
from rules.actions.params import Params
from rules.approvals.recheck import recheck
from rules.authoring import steps
from rules.authoring.action_checks import check_action, unknown_action
from rules.authoring.proofreading import check_conditions, check_recipients
from rules.authoring.timetable_checks import check_timetable
from rules.engine.enqueue import timer_upkeep
from rules.engine.results import uses
from rules.engine.results.endings import withdraw
from rules.language.delays import LONGEST, Delay
from rules.models import Frequency, Mode, Review, Rule, RuleVersion
from rules.models.rule import WAIT
from rules.triggers import TRIGGER_PARAMS, can_be_chosen, trigger_named
from rules.triggers.chains import Chains, data_trigger, hears_intake

MAX_RULES = 1000


class Rules(Records[Rule]):
    model = Rule

    def delete(self, actor: Actor, record: Rule) -> None:
        """Archives the rule, so that its jobs and versions keep their history."""
        self.update(actor, record, mode=Mode.OFF, archived_at=timezone.now())

    def complete(self, write: Write[Rule]) -> None:
        if write.old is None and write.record.owner_id is None:
            write.record.owner = write.actor.user

    def check(self, write: Write[Rule]) -> None:
        rule, old = write.record, write.old
        if rule.built_in or (old and old.built_in):
            raise refusal(NON_FIELD_ERRORS, _("A built-in rule cannot be changed."), "built_in")
        if old is None and not rule.step_key and Rule.listed(rule.company).count() >= MAX_RULES:
            message = _("A company can have %(limit)d rules at most.")
            raise refusal(NON_FIELD_ERRORS, message, "too_many_rules", limit=MAX_RULES)
        if old and old.archived_at and rule.mode != Mode.OFF:
            raise refusal("mode", _("This rule has been deleted."), "archived")
        if old and old.is_workflow != rule.is_workflow:
            raise unknown_action(rule.action)
        has_own_trigger = not rule.step_key or rule.action == WAIT
        if has_own_trigger and (write.changes("trigger") or write.changes("trigger_params")):
            if not can_be_chosen(rule.trigger):
                message = _("There is no trigger “%(name)s”.")
                raise refusal("trigger", message, "unknown_trigger", name=rule.trigger)
            declared = TRIGGER_PARAMS.get(rule.trigger, Params)
            rule.trigger_params = _cleaned(rule, "trigger_params", declared)
        rule.follows_id = rule.trigger_params.get("rule_id")
        if rule.follows_id and write.changes("follows_id"):
            Chains(rule.company_id).check(rule)
        _check_replaced(write)
        # Left alone, a stage passes even if the first rule of the sequence has changed since.
        is_rebound = any(map(write.changes, ("stage_id", "trigger", "trigger_params")))
        if rule.stage_id and is_rebound and "deal" not in trigger_named(data_trigger(rule)).groups:
            raise refusal("stage", _("This trigger has no deal, and so no stage."), "no_deal")
        # Unchanged parameters pass, so that a rule whose target is gone can be switched off.
        if not rule.is_workflow and (write.changes("action") or write.changes("params")):
            rule.params = _cleaned_params(rule)
        if any(map(write.changes, ("conditions", "trigger", "trigger_params"))):
            check_conditions(rule)
        if any(map(write.changes, ("action", "params", "trigger", "trigger_params"))):
            check_action(rule)
            check_recipients(rule)
            if rule.is_workflow:
                steps.check(self, write)
        _check_announce(rule)
        check_timetable(write)
        if write.changes("delay"):
            _check_delay(rule)
        _check_frequency(write)
        _check_owners_say(write)
        if old and snapshot(rule) != snapshot(old):
            rule.version = old.version + 1

    def stored(self, writes: Sequence[Write[Rule]]) -> None:
        RuleVersion.across_companies.bulk_create(
            RuleVersion(
                company=write.actor.company,
                rule=write.record,
                number=write.record.version,
                definition=snapshot(write.record),
                at=timezone.now(),
                author=write.actor.user,
            )
            for write in writes
        )
        for write in writes:
            # A step's jobs are left to `steps.store`.
            if write.old and write.record.mode == Mode.OFF and not write.record.step_key:
                withdraw(write.record.jobs.all())
            if write.old and write.record.has_frequency_limit and not write.old.has_frequency_limit:
                uses.recall(write.record)
        timer_upkeep.follow_rules(writes)
        for write in writes:
            if write.old and write.record.follows_id and write.changes("follows_id"):
                # Again, and alone: two saves may each have been drawing half a circle.
                lock_triggers([write.record.company_id])
                Chains(write.record.company_id).check(write.record)
        for write in writes:
            if write.record.is_workflow:
                steps.store(self, write)
            if write.changes("action"):
                ALL_ACTIONS[write.record.action].set_up(write.actor)
        if changed := [write.record for write in writes if write.old]:
            held = Review.across_companies.filter(job__rule__in=changed)
            transaction.on_commit(lambda: recheck(held), robust=True)


def _check_replaced(write: Write[Rule]) -> None:
    rule = write.record
    if rule.replaced_by_id and (write.changes("trigger") or write.changes("follows_id")):
        message = _("This rule only finishes its waiting jobs. Change its workflow instead.")
        raise refusal("trigger", message, "rule_replaced")
    if write.changes("follows_id") and rule.follows and rule.follows.replaced_by_id:
        message = _("That rule has been turned into a workflow. Add a step there instead.")
        raise refusal("trigger_params.rule_id", message, "rule_replaced")


def _check_announce(rule: Rule) -> None:
    if rule.announce and not ALL_ACTIONS[rule.action].causes:
        message = _("Only these actions can let other rules hear what they change: %(actions)s.")
        able = ", ".join(str(action.phrase) for action in ACTIONS.values() if action.causes)
        raise refusal("announce", message, "nothing_to_announce", actions=able)


def _check_delay(rule: Rule) -> None:
    delay, now = Delay.parse(rule.delay), timezone.now()
    if delay.is_working_time and delay.end(now, rule.company) >= now + LONGEST:
        message = _("With your company's working hours, this would take more than ten years.")
        raise refusal("delay", message, "invalid_delay")


def _check_frequency(write: Write[Rule]) -> None:
    rule, is_new = write.record, any(map(write.changes, ("frequency", "trigger", "trigger_params")))
    if is_new and rule.has_frequency_limit and hears_intake(rule):  # all senders would count as one
        message = _("This counts by record, and what a form or a hook brings is no record yet.")
        raise refusal("frequency", message, "no_record")
    if rule.frequency != Frequency.ONCE_IN_DAYS:
        rule.frequency_days = None
    elif rule.frequency_days is None:
        raise refusal("frequency_days", _("Say how many days must lie in between."), "required")


def _check_owners_say(write: Write[Rule]) -> None:
    """Else an admin could answer, or get round, what only an owner may approve."""
    rule, old, user = write.record, write.old, write.actor.user
    if old is None or old.review_role != Role.OWNER or user is None:
        return
    loosened = {
        "review_role": rule.review_role != Role.OWNER,
        "review_percent": rule.review_percent < old.review_percent,
        "mode": rule.mode == Mode.LIVE != old.mode,
    }
    name = next(filter(loosened.get, loosened), None)
    if name and Team.of(rule.company).first_with(Role.OWNER, user.pk) != user:
        message = _("Only an owner can change this, because only owners may approve for this rule.")
        raise refusal(name, message, "owner_only")


def _cleaned_params(rule: Rule) -> dict:
    if rule.action not in (ALL_ACTIONS if rule.step_key else ACTIONS):
        raise unknown_action(rule.action)
    return _cleaned(rule, "params", ALL_ACTIONS[rule.action].params)


def _cleaned(rule: Rule, group: str, declared: type[Params]) -> dict:
    """Errors are named `params.NAME` or `trigger_params.NAME`."""
    given = getattr(rule, group)
    if not isinstance(given, dict):
        raise refusal(group, _("The parameters are names with values."), "invalid")
    form = declared(rule.company, given)
    for name in given.keys() - form.fields.keys():
        message = _("There is no parameter “%(name)s” here.")
        raise refusal(f"{group}.{name}", message, "unknown_parameter", name=name)
    form.check_types()
    if not form.is_valid():
        errors = form.errors.as_data().items()
        raise ValidationError({f"{group}.{name}": error for name, error in errors})
    return form.values()


rules = Rules()
