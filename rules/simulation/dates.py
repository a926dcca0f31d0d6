"""When a time rule starts for a record, or why it does not."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from firmspace.crm.models import Contact, Deal, Stage
from firmspace.events.once import is_claimed
from rules.actions.verdicts import Skip
from rules.engine.enqueue.timer_upkeep import timers_if_saved
from rules.engine.enqueue.timers import once_key
from rules.models import Mode, Rule
from rules.simulation.past.timeline import read_timelines
from rules.simulation.predictions import moment
from rules.triggers import TIMED, schedule_of
from rules.triggers.dates.schedule import TICK
from rules.triggers.dates.timer import FINISHED, is_finished, model_of

NO_DATE, STARTED, PASSED = "no_date", "already_started", "time_passed"


def records_of(company_id: int, deal_id: int | None, field: str) -> QuerySet:
    """Those of the deal that have this date."""
    return of_deal(model_of(field).objects.of(company_id), deal_id)


def of_deal(rows: QuerySet, deal_id: int | None) -> QuerySet:
    """The deal itself, its customer, or its tasks, documents or mails."""
    link = {Deal: "pk", Contact: "deals"}.get(rows.model, "deal")
    return rows.filter(**{link: deal_id})


class Starts:
    """Of a time rule, saved or not, and some of the records that it watches."""

    def __init__(self, rule: Rule, records: Sequence[Any], now: datetime) -> None:
        self.rule, trigger = rule, TIMED[rule.trigger]
        self._schedule = schedule = trigger.schedule(rule.trigger_params)
        self._values = trigger.values(schedule.field, records)
        self._due = {t.record_id: t.due_at for t in timers_if_saved(rule, records, now) if t.stamp}
        zone = rule.company.zone
        keys = {
            once_key(
                rule, schedule.field, pk, schedule.occasion(v, self._due.get(pk, now), zone)
            ): pk
            for pk, v in self._values.items()
            if v
        }
        self._started = {keys[key] for key in is_claimed(rule.company, keys)}
        for pk in self._started & self._due.keys() if schedule.yearly else ():
            if again := schedule.next_moment(self._values[pk], self._due[pk] + TICK, zone):
                self._due[pk] = again
                self._started.remove(pk)
        self._stages = Stage.objects.of(rule.company_id).in_bulk()

    def start_for(self, record: Any) -> datetime | Skip:
        """A time that has passed is one that the next sweep will catch up on."""
        if (at := self._moment(record)) is None:
            return Skip(NO_DATE, _("The date that the rule waits for is not set."))
        if record.pk in self._started:
            return Skip(STARTED, _("The rule has started for this already, and does so only once."))
        if record.pk not in self._due:
            message = _("Its time was %(time)s, and has passed. The rule does not catch up on it.")
            return Skip(PASSED, message % {"time": moment(at, self.rule.company)})
        if self._is_finished(self.rule, record):
            return Skip("no_longer_true", str(FINISHED[record._meta.model_name]))
        return self._due[record.pk]

    def why_passed(self, record: Any, versions: Sequence[tuple[datetime, Rule]]) -> str:
        """Why the rule did not start at its time. Its `versions` come latest first."""
        at = self._moment(record)
        assert at
        then = next((rule for saved_at, rule in versions if saved_at <= at), None)
        past = read_timelines(type(record), record.company_id, [record.pk], at)[record.pk].at(at)
        if getattr(record, "created_at", at) > at:  # a document does not say
            message = _("Its time, %(time)s, had passed when the record was created.")
        elif self._is_finished(then or self.rule, past):
            message = _("At its time, %(time)s, the record was already closed or done.")
        elif then is None:
            message = _("At its time, %(time)s, the rule did not exist yet.")
        elif then.mode == Mode.OFF:
            message = _("At its time, %(time)s, the rule was switched off.")
        elif schedule_of(then) != self._schedule:
            message = _("Its time, %(time)s, had passed when the rule got these settings.")
        else:
            message = _("Its time, %(time)s, had passed when the date was entered.")
        return message % {"time": moment(at, self.rule.company)}

    def _moment(self, record: Any) -> datetime | None:
        return self._schedule.moment(self._values[record.pk], self.rule.company.zone)

    def _is_finished(self, rule: Rule, record: Any) -> bool:
        stage = self._stages.get(record.stage_id) if isinstance(record, Deal) else None
        return is_finished(rule, record, stage)
