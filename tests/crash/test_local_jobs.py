"""Local jobs under racing and dying processes."""

from collections import Counter

import pytest
from django.db import connection, transaction
from django.utils import timezone

from firmspace.crm.models import Contact, Note, Task
from firmspace.crm.services import contacts, deals
from journal import writer
from journal.models import LINES_KEPT, Line
from rules.engine.sweep import drain, sweep
from rules.models import Attempt, Job
from tests.crash.child import pause
from tests.servers.programs import wait_until


def test_four_sweepers_do_each_job_once(firm, clock, children):
    firm.rule()
    firm.deals(200, firm.offer)
    clock.advance(hours=1)

    tallies = children.race(*[(drain,)] * 4)

    assert sum(tallies, Counter()) == {"claimed": 200, "succeeded": 200}
    assert sorted(firm.tasks()) == sorted(f"Follow up on Deal {n}" for n in range(200))
    assert firm.all(Attempt).count() == len(set(firm.all(Line).values_list("job_id"))) == 200


@pytest.mark.parametrize(
    "step", ["rules.actions.local.create_task.CreateTask.apply", "journal.writer.write"]
)
def test_a_killed_batch_leaves_nothing_and_is_done_by_the_next_sweep(firm, clock, children, step):
    firm.rule()
    firm.deals(10, firm.offer)
    clock.advance(hours=1)

    children.start(sweep, pause_after=step).wait_until_paused().kill()

    assert (firm.tasks(), firm.journal(), firm.jobs()) == ([], [], ["queued"] * 10)
    # PostgreSQL keeps a dead client's locks until it notices.
    assert wait_until(sweep) == {"claimed": 10, "succeeded": 10}
    job_ids = list(firm.all(Job).values_list("pk"))
    for model in (Task, Line, Attempt):
        assert list(firm.all(model).values_list("job_id")) == job_ids


def test_an_immediate_job_survives_the_death_of_the_request(firm, children):
    firm.rule(delay="now")
    request = children.start(
        firm.deal, "Roof", firm.offer, pause_before="rules.engine.enqueue.jobs.run_at_once"
    )
    request.wait_until_paused().kill()

    assert firm.jobs() == ["queued"]
    sweep()
    assert firm.tasks() == ["Follow up on Roof"]


def move_and_hold(firm, deal, stage):
    with transaction.atomic():
        firm.move(deal, stage)
        pause()


@pytest.mark.postgres
def test_a_deal_that_is_being_saved_keeps_its_jobs_queued(firm, clock, children):
    firm.rule()
    busy, _ = firm.deals(2, firm.offer)
    clock.advance(hours=1)
    person = children.start(move_and_hold, firm, busy, firm.won).wait_until_paused()

    assert sweep() == {"claimed": 1, "succeeded": 1}
    assert list(firm.all(Job).values_list("status", "attempts")) == [
        ("queued", 0),
        ("succeeded", 1),
    ]

    person.resume().result()
    sweep()
    assert firm.journal() == [("ok", ""), ("skipped", "left_stage")]


def save_in_turn(firm, own_order):
    """Each save locks one deal after another, and sets off immediate rules."""
    for stage in [firm.offer, firm.lead] * 3:
        with transaction.atomic():
            for deal in own_order:
                deals.update(firm.actor, deal, stage=stage)


def sweep_until_made(firm, job_count):
    wait_until(lambda: sweep() is not None and firm.all(Job).count() == job_count)


@pytest.mark.postgres
def test_saves_and_batches_on_the_same_deals_do_not_deadlock(firm, children):
    firm.rule(delay="now", stage=None)
    firm.rule(delay="now", action="set_variable", params={"name": "last"})
    firm.rule(delay="now", action="add_note")
    made = firm.deals(10, firm.negotiation)
    job_count = 10 + 10 * 3 * (3 + 1)

    children.race(
        (save_in_turn, firm, made[:5]),
        (save_in_turn, firm, made[:4:-1]),
        *[(sweep_until_made, firm, job_count)] * 2,
    )
    drain()

    assert set(firm.jobs()) <= {"succeeded", "skipped"}
    assert firm.all(Attempt).count() == job_count
    assert len(firm.tasks()) == 10 + 10 * 6


def write_and_count(firm):
    counts = []
    for _ in range(30):
        line = {"company": firm.company, "at": timezone.now()}
        writer.write([Line(**line, status="ok", message="Done") for _ in range(7)])
        counts.append(firm.all(Line).count())
    return max(counts)


def test_four_writers_never_overfill_a_journal(firm, children):
    assert max(children.race(*[(write_and_count, firm)] * 4)) == LINES_KEPT


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


@pytest.mark.postgres
def test_deleting_a_customer_does_not_deadlock_with_a_note_on_them(firm, clock, children):
    firm.rule(action="add_note", params={"on": "contact"})
    customer = firm.contact()
    firm.deal(stage=firm.offer, contact=customer)
    clock.advance(hours=1)
    batch = children.start(sweep, pause_after="journal.writer.write").wait_until_paused()
    person = children.start(contacts.delete, firm.actor, customer)
    wait_until(someone_waits_for_a_lock)

    assert batch.resume().result() == {"claimed": 1, "succeeded": 1}
    person.result()
    assert list(firm.all(Contact)) == list(firm.all(Note)) == []
