"""Whether a job of a timetable's round is still wanted. No effects, no queries."""

from django.utils.translation import gettext as _

from firmspace.crm.models import Deal, Stage
from rules.actions.situation import Situation
from rules.actions.verdicts import Refusal, Skip
from rules.engine.decision.timing import due_time
from rules.models.timer import ROUND
from rules.triggers.timetable.scopes import scope_of, too_many
from rules.triggers.timetable.trigger import is_digest, timetable_of

REFUSAL = "(refusal)"  # among a digest's placeholders, if its list would be incomplete


def round_stands(situation: Situation) -> Skip | Refusal | None:
    if situation.rule.trigger != situation.event.type or not timetable_of(situation.rule):
        return None
    if situation.event.data.get(ROUND, {}).get("too_many"):
        return Refusal.of_rule("too_many_records", too_many())
    if _is_overtaken(situation):
        return Skip("no_longer_true", _("The schedule's next time has come, and takes its place."))
    if isinstance(refusal := (situation.digest or {}).get(REFUSAL), Refusal):
        return refusal
    if is_digest(situation.rule) and not (situation.digest and situation.digest["count"]):
        name = situation.event.data.get("owner", {}).get("name", "")
        return Skip("empty_digest", _("There is nothing to list for %(name)s.") % {"name": name})
    return left_the_scope(situation)


def left_the_scope(situation: Situation) -> Skip | None:
    rule, record = situation.rule, situation.subject
    if record is None or not rule.trigger_params.get("over"):
        return None
    scope = scope_of(rule)
    stage = situation.facts.get(Stage, record.stage_id) if isinstance(record, Deal) else None
    if isinstance(record, scope.model) and scope.holds(rule, record, stage):
        return None
    return Skip("no_longer_true", str(scope.left))


def _is_overtaken(situation: Situation) -> bool:
    """Else a weekend, or a mailbox that was down, would bring the same digest three times."""
    rule, event, company = situation.rule, situation.event, situation.company
    timetable, mark = timetable_of(rule), event.remark(ROUND)
    if not (timetable and mark):
        return False
    following = next(timetable.after(event.at, company.zone))
    is_as_planned = following.isoformat() == mark["next"]
    return is_as_planned and due_time(rule, following, company) <= situation.now
