"""The limits on a rule that fits: when, for which records, and how often."""

from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256

from django.utils.translation import gettext as _

from firmspace.core import formats
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip, Wait
from rules.engine.decision.checks.findings import Compared
from rules.engine.decision.timing import acting_time
from rules.language.delays import Delay
from rules.models import Frequency, Use


def in_working_hours(situation: Situation) -> Wait | None:
    start = acting_time(situation.rule, situation.now, situation.company)
    return Wait(until=start) if start > situation.now else None


def hours_compared(situation: Situation) -> Iterator[Compared]:
    if situation.rule.working_hours:
        start = acting_time(situation.rule, situation.now, situation.company)
        yield Compared(_("Time"), situation.now, start)


def in_rollout(situation: Situation) -> Skip | None:
    if (percent := situation.rule.rollout) < 100 and _lot(situation) > percent:
        message = _("The rule applies to %(percent)d in 100 records, and not to this one.")
        return Skip("not_in_rollout", message % {"percent": percent})
    return None


def rollout_compared(situation: Situation) -> Iterator[Compared]:
    if situation.rule.rollout < 100:
        yield Compared(_("Percentage that includes it"), _lot(situation), situation.rule.rollout)


def _lot(situation: Situation) -> int:
    """1 to 100: always the same for a rule and a record, and drawn anew for another rule."""
    drawn_for = situation.record or situation.event.pk
    digest = sha256(f"{situation.rule.identity} {drawn_for}".encode()).digest()
    return int.from_bytes(digest[:8]) % 100 + 1


def not_used_up(situation: Situation) -> Skip | Wait | None:
    if not (uses := _other_uses(situation)):
        return None
    counting = [use for use in uses if _still_counts(use.at, situation)]
    if acted := [use.at for use in counting if not use.is_pending]:
        day = formats.day(situation.company.day_of(max(acted)), situation.company)
        message = _("The rule already acted on this record on %(day)s.")
        return Skip("already_acted", message % {"day": day})
    return Wait() if counting else None  # if that call fails, this job takes its place


def count_use(situation: Situation) -> None:
    if situation.rule.has_frequency_limit:
        use = Use.new(event_id=situation.event.pk, at=situation.now)
        situation.facts.uses[situation.rule.pk, situation.record].append(use)


def uses_compared(situation: Situation) -> Iterator[Compared]:
    if situation.rule.has_frequency_limit:
        last = max((use.at for use in _other_uses(situation)), default=None)
        yield Compared(_("Last acted on this record"), last)


def _other_uses(situation: Situation) -> list[Use]:
    if not situation.rule.has_frequency_limit:
        return []
    uses = situation.facts.uses.get((situation.rule.pk, situation.record), [])
    return [use for use in uses if use.event_id != situation.event.pk]


def _still_counts(acted_at: datetime, situation: Situation) -> bool:
    rule, zone = situation.rule, situation.company.zone
    if rule.frequency == Frequency.ONCE:
        return True
    return situation.now < Delay(rule.frequency_days or 0, "d").after(acted_at, zone)
