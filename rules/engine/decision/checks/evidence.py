"""The values that the basic checks look at, for `explain`. Nothing here judges."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from firmspace.billing.models import Document
from firmspace.crm.models import Stage, Task
from rules.actions.situation import Situation
from rules.engine.decision.checks.findings import Compared
from rules.language.watched import CHANGE
from rules.triggers import TRIGGERS
from rules.triggers.records.changed import watched_by, written_value
from rules.triggers.records.changed_params import SIDES
from rules.triggers.timetable.trigger import is_about_a_list


def mode(situation: Situation) -> Iterator[Compared]:
    yield Compared(_("Mode"), situation.rule.get_mode_display())


def running(situation: Situation) -> Iterator[Compared]:
    yield from mode(situation)
    yield Compared(_("Operation"), situation.company.get_operation_display())


def trigger(situation: Situation) -> Iterator[Compared]:
    yield Compared(_("Trigger"), situation.event.type, situation.rule.trigger, worded=_phrase)
    watched, change = watched_by(situation.rule), situation.event.data.get(CHANGE, {})
    if watched and change.get("field") == watched.path:
        for name, label in (("from", _("Old value")), ("to", _("New value"))):
            found, wanted = change[SIDES[name]], situation.rule.trigger_params.get(name)
            asked = None if watched.matches(found, wanted) else written_value(watched.path, wanted)
            yield Compared(label, written_value(watched.path, found), asked)


def _phrase(name: str) -> object:
    return TRIGGERS[name].phrase if name in TRIGGERS else name


def stage_then(situation: Situation) -> Iterator[Compared]:
    yield from _stages(situation, situation.event.stage_id)


def stage_now(situation: Situation) -> Iterator[Compared]:
    yield from _stages(situation, deal.stage_id if (deal := situation.deal) else None)


def _stages(situation: Situation, found: int | None) -> Iterator[Compared]:
    """By name, if the facts have the stages; else by id."""
    if (wanted := situation.rule.stage_id) and not is_about_a_list(situation.event):
        was, should = (
            s.name if (s := situation.facts.get(Stage, n)) else n for n in (found, wanted)
        )
        yield Compared(_("Stage"), was, should)


def outcome(situation: Situation) -> Iterator[Compared]:
    if (deal := situation.deal) and (stage := situation.facts.get(Stage, deal.stage_id)):
        yield Compared(_("Deal's outcome"), stage.get_kind_display())
    if isinstance(task := situation.subject, Task):
        yield Compared(_("Task is done"), task.done)


def document(situation: Situation) -> Iterator[Compared]:
    if isinstance(subject := situation.subject, Document):
        yield Compared(_("Document's status"), subject.get_status_display())
