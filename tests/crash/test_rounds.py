"""A schedule's round under racing and dying processes."""

from rules.engine.enqueue.rounds import CHUNK
from rules.engine.enqueue.timers import run_timers
from rules.models import Job
from tests.rules.timetables.samples import scheduled
from tests.servers.programs import wait_until


def test_a_round_that_is_killed_halfway_is_finished_once(firm, clock, children):
    made = firm.deals(2 * CHUNK + 1)
    scheduled(firm, {"over": "deals"})
    clock.set("2027-03-08 08:00")
    run_timers(to_the_end=False)

    dying = children.start(run_timers, pause_after="rules.engine.enqueue.rounds.enqueue")
    dying.wait_until_paused().kill()
    assert firm.all(Job).count() == CHUNK

    children.race(*[(run_timers,)] * 2)
    # PostgreSQL keeps a dead client's locks until it notices.
    wait_until(lambda: run_timers() or firm.all(Job).count() >= len(made))
    assert sorted(firm.all(Job).values_list("deal_id", flat=True)) == [deal.pk for deal in made]
