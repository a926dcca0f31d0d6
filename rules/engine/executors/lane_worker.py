"""Works some lanes of one company, each with as many calls under way as its dependency allows.

The lanes that are ready together share each step's reads and its commit. Whatever waits for
another system does so in a sender's thread, and so no lane holds up another.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from time import monotonic, sleep
from typing import Protocol, TypeVar

from django.db import connection
from django.utils import timezone

from firmspace.outbound.health import CONCURRENT_CALLS, pause_left
from firmspace.outbound.models import Dependency
from rules.actions import ASKING
from rules.engine import faults
from rules.engine.executors import outside
from rules.engine.executors.ai import consult
from rules.engine.executors.lane_turn import LOOK_AGAIN, LaneTurn
from rules.engine.executors.leased import Call
from rules.engine.executors.outside import CallOutcome, Confirmed
from rules.engine.queue.lanes import Key, Lane
from rules.engine.queue.leases import LeaseKeeper
from rules.engine.results import calls, outages
from rules.engine.results.outcomes import Recorded, Released
from rules.models import Attempt, Status

T = TypeVar("T")
Offer = tuple[Lane, int | None]  # for so many jobs, or else for some seconds

LANES = 32  # that a process works at a time
LANES_A_STEP = 8  # keeps a transaction short, and its facts fresh when the last call starts


class Foreman(Protocol):
    """Gives a worker its lanes, and hears what comes of them."""

    news: Event  # set when there may be something to do

    def offers(self, working: Collection[Key]) -> Iterable[Offer]: ...
    def may_go_on(self) -> bool: ...
    def count(self, status: Status) -> None: ...
    def fault(self, error: BaseException) -> None: ...


class LaneWorker:
    def __init__(self, foreman: Foreman) -> None:
        self.foreman = foreman
        self.turns: dict[Key, LaneTurn] = {}
        self.senders = ThreadPoolExecutor(LANES * CONCURRENT_CALLS, "sender")
        self.heartbeat = LeaseKeeper()

    def run(self) -> None:
        """Until no lane is left. Whatever goes wrong, the calls under way are seen through."""
        with self.senders:
            while self._take_on_lanes():
                for step in (self._start_more, self._wait, self._settle_finished):
                    try:
                        step()
                    except Exception as error:
                        self._give_up(self.turns.values(), error)

    def _take_on_lanes(self) -> bool:
        self.turns = {key: turn for key, turn in self.turns.items() if not turn.is_over}
        for lane, jobs in self.foreman.offers(self.turns):
            if lane.key in self.turns:
                self.turns[lane.key].renew(lane, jobs)
                continue
            self.turns[lane.key] = turn = LaneTurn(lane, jobs)
            if lane.dependency and lane.needs_probe:
                turn.prelude = self._submit(lane, partial(outages.probe, lane.dependency))
        return bool(self.turns)

    def _next_up(self, moment: Callable[[LaneTurn], float]) -> list[LaneTurn]:
        """A step's worth of those whose moment has come. Whoever has just claimed goes last."""
        due = [turn for turn in self.turns.values() if moment(turn) <= monotonic()]
        return sorted(due, key=lambda turn: turn.claimed_at)[:LANES_A_STEP]

    def _start_more(self) -> None:
        due = self._next_up(lambda turn: turn.starts_at)
        if not (ready := [turn for turn in due if self._is_ready(turn)]):
            return
        with ready[0].lane.company.locale():
            claimed = outside.claim([(turn.lane, turn.room) for turn in ready])
            for turn in ready:
                turn.has_claimed(sum(self._turn_of(attempt) is turn for attempt in claimed))
            self._start(claimed)

    def _is_ready(self, turn: LaneTurn) -> bool:
        prelude, turn.prelude = turn.prelude, None
        if not self.foreman.may_go_on() or (prelude and not self._result(turn, prelude)):
            turn.wind_down()
        elif not prelude and (pause := _pause_for_pace(turn)):
            turn.prelude = self._submit(turn.lane, partial(_sit_out, pause))
        return bool(turn.room) and not turn.prelude

    def _start(self, claimed: Sequence[Attempt]) -> None:
        asking = [attempt for attempt in claimed if attempt.job.rule.action in ASKING]
        for attempt in asking:
            self._call(attempt, partial(consult, attempt))
        for attempt, call in outside.prepare_each([a for a in claimed if a not in asking]):
            if isinstance(call, Call):
                self._call(attempt, partial(outside.send, attempt, call))
            elif isinstance(call, Released) and attempt.job.rule.has_frequency_limit:
                self._turn_of(attempt).pass_over(attempt)
            else:
                self._note(self._turn_of(attempt), call)

    def _wait(self) -> None:
        turns = self.turns.values()
        soonest = min(0 if t.is_over else min(t.starts_at, t.settles_at()) for t in turns)
        self.foreman.news.wait(min(soonest - monotonic(), LOOK_AGAIN))
        self.foreman.news.clear()

    def _settle_finished(self) -> None:
        confirmed = []
        for turn in self._next_up(LaneTurn.settles_at):
            for future in turn.take_finished():
                if isinstance(outcome := self._result(turn, future), Confirmed):
                    confirmed.append(outcome)
                elif outcome is not None:
                    self._note(turn, outcome)
        if confirmed:
            self._record(confirmed)
        self.heartbeat.keep(a.job for turn in self.turns.values() for a in turn.under_way.values())

    def _record(self, confirmed: Sequence[Confirmed]) -> None:
        """Together, or else one by one: a fault in one must not leave the others unknown."""
        outputs = {each.attempt: each.output for each in confirmed}
        try:
            with confirmed[0].attempt.job.company.locale():
                calls.success(list(outputs), outputs)
        except Exception as error:
            if len(confirmed) == 1 or faults.is_database_trouble(error):
                self._give_up(map(self._turn_of, outputs), error)
            else:
                for each in confirmed:
                    self._record([each])
        else:
            for _ in confirmed:
                self.foreman.count(Status.SUCCEEDED)

    def _turn_of(self, attempt: Attempt) -> LaneTurn:
        return self.turns[attempt.company_id, attempt.dependency_id]

    def _call(self, attempt: Attempt, call: Callable[[], CallOutcome]) -> None:
        turn = self._turn_of(attempt)
        turn.has_started(self._submit(turn.lane, call), attempt)

    def _submit(self, lane: Lane, work: Callable[[], T]) -> Future[T]:
        def in_a_sender() -> T:
            try:
                with lane.company.locale():
                    return work()
            finally:
                connection.close()

        future = self.senders.submit(in_a_sender)
        future.add_done_callback(lambda _: self.foreman.news.set())
        return future

    def _result(self, turn: LaneTurn, future: Future[T]) -> T | None:
        if error := future.exception():
            self._give_up([turn], error)
            return None
        return future.result()

    def _note(self, turn: LaneTurn, outcome: Recorded | Released) -> None:
        match outcome:
            case Recorded(status):
                self.foreman.count(status)
            case Released():
                turn.wind_down()  # the lane is out of date; the next sweep sees it afresh

    def _give_up(self, turns: Iterable[LaneTurn], error: BaseException) -> None:
        self.foreman.fault(error)
        for turn in turns:
            turn.wind_down()


def _pause_for_pace(turn: LaneTurn) -> float:
    """The claim would refuse until then, and a sweep from cron would make only one call."""
    if not turn.lane.pace or turn.under_way:
        return 0
    dependency = Dependency.across_companies.filter(pk__in=[turn.lane.key[1]]).first()
    pause = pause_left(dependency, timezone.now()) if dependency else 0
    is_worth_it = 0 < pause <= turn.longest_pause and turn.lane.due(timezone.now()).exists()
    return pause if is_worth_it else 0


def _sit_out(seconds: float) -> bool:
    sleep(seconds)
    return True
