"""Names of earlier releases that nothing here uses any more, in terms of today's code."""

from collections import namedtuple
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from threading import Event
from typing import Any

from firmspace.crm.models import Stage
from firmspace.runtime.periodic import PeriodicTasks
from rules.actions.situation import Situation
from rules.engine.decision.approval import question
from rules.engine.decision.judge import decision_on
from rules.engine.executors.lane_worker import LaneWorker, Offer
from rules.engine.executors.leased import Call, Cleared, begin, look_at
from rules.engine.executors.local import LocalBatch
from rules.engine.executors.outside import claim
from rules.engine.results.approvals import ask
from rules.models import Attempt, Job, Touch
from rules.simulation.world import Phase, RuleStep
from rules.triggers import TIMED
from rules.triggers.dates import date_reached, deal_idle, timer
from rules.triggers.dates.deal_idle import TOUCHED
from rules.triggers.dates.schedule import Reading, Schedule, stamp

CHUNKS_AHEAD = 1  # an import plans each chunk just before it writes it

Step = namedtuple("Step", "at is_due number link event rings_for", defaults=[None])
Result = namedtuple("Result", "at event fate verdict")


class Rota(PeriodicTasks):
    def __init__(self, chores: Any = None) -> None:
        super().__init__(chores)


class Batch(LocalBatch):
    held = property(lambda self: self.asking)
    postponed = property(lambda self: self.snoozed)

    def add(self, job: Job, situation: Any) -> None:
        super().add(job, decision_on(job, situation))


class Turn:
    """Its own foreman, with one lane."""

    def __init__(self, lane: Any, jobs: int, may_go_on: Any, count: Any) -> None:
        self.may_go_on, self.count, self.news = may_go_on, count, Event()
        self._offered: list[Offer] = [(lane, jobs)]
        self._error: BaseException | None = None

    def offers(self, working: Any) -> list[Offer]:
        offered, self._offered = self._offered, []
        return offered

    def fault(self, error: BaseException) -> None:
        self._error = error

    def run(self) -> None:
        LaneWorker(self).run()
        if self._error:
            raise self._error


def claim_lane(lane: Any, limit: int) -> list[Attempt]:
    return claim([(lane, limit)])


def begin_stored(jobs: Any, their_rules: Any, dependency_id: Any, topic: str = "") -> list[Attempt]:
    return Attempt.across_companies.bulk_create(begin(jobs, their_rules, dependency_id, topic))


def hold(job: Job, situation: Situation, proposal: Any, reason: Any) -> None:
    ask([question(job, situation, proposal, reason)])


def judge(attempt: Attempt, situation: Situation, *, has_worked: bool = False) -> Cleared:
    return look_at([attempt], has_worked=has_worked)[0]


def cleared(attempt: Attempt, call: Call) -> Any:
    return call.proposal  # there is no call now until its job needs no approval


def dates_in(record_type: str, values: Mapping[str, Any]) -> dict[str, date]:
    groups = [group for group, m in timer.MODELS.items() if m._meta.model_name == record_type]
    paths = [path for path in date_reached.DATES if path.partition(".")[0] in groups]
    paths += [f"{group}.custom.{name}" for group in groups for name in values.get("custom", {})]
    return {path: day for path in paths if (day := timer.date_in(values, path))}


def value_of(field: str, record: Any, touched_at: datetime | None) -> date | None:
    touched = field == TOUCHED and (touched_at or record.created_at)
    return touched or timer.date_in(vars(record), field)


def touch_times(field: str, records: Sequence[Any]) -> dict[int, datetime]:
    touches = Touch.across_companies.filter(deal__in=records if field == TOUCHED else [])
    return dict(touches.values_list("deal", "at"))


def readings(field: str, changes: Iterable[Any]) -> list[Reading]:
    found: list[Reading] = []
    for change in changes:
        if field == TOUCHED:
            deal_idle.note_touch(found, change)
        else:
            timer.note_date(found, field, change)
    return found


def history_of(field: str, company_id: int) -> timer.History:
    trigger = deal_idle.DEAL_IDLE if field == TOUCHED else date_reached.DATE_REACHED
    return trigger.history(field, company_id)


def ring(rule: Any, field: str, value: date, stub: Any, past: Any) -> Any:
    event = past.timer_event(RuleStep(stub.at, Phase.TIMER, 0, rule, stub))
    record = past.record(stub.subject_type, stub.subject_id, stub.at)
    if not event or timer.is_finished(rule, record, past.facts.get(Stage, event.stage_id)):
        return None
    event.pk = stub.pk
    event.data["timer"] = {"rule_id": rule.pk, "field": field, "stamp": stamp(value)}
    return event


def _schedule_of(trigger: str, params: Mapping[str, Any]) -> Schedule | None:
    return TIMED[trigger].schedule(params) if trigger in TIMED else None


Schedule.of = staticmethod(_schedule_of)  # type: ignore[attr-defined]
