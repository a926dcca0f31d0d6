"""How backlogs share transactions, and what the jobs that cannot start cost the others."""

from contextlib import nullcontext
from datetime import timedelta
from itertools import count, product
from unittest.mock import patch

import pytest
from django.db import connection, transaction
from django.utils import timezone

from firmspace.outbound.models import Dependency
from firmspace.webhooks.services import endpoints
from rules.engine.executors.local import run_companies
from rules.engine.queue import transitions
from rules.engine.queue.claim import pick_shares
from rules.engine.queue.due import IN_HOUSE, due_jobs
from rules.engine.queue.local_search import local_work, lock_oldest
from rules.engine.sweep import sweep, tick
from rules.models import Job, Mode, Rule, Status
from tests.rules.engine.test_scale import pile_up, statistics

HOUR = timedelta(hours=1)


def backlog(firm, size, due_in=timedelta(0)):
    pile_up(rule := firm.rule(trigger="contact.created"), size, due_in)
    return rule


def transactions_of_a_tick():
    """For each, the shares by company. The clock leaves no time for a second round."""
    with (
        patch("rules.engine.sweep.monotonic", side_effect=count(0, 5)),
        patch("rules.engine.sweep.run_companies", wraps=run_companies) as run,
    ):
        tick(print)
    return [call.args[0] for call in run.call_args_list]


def test_ten_rounds_of_a_company_that_is_alone_share_a_transaction(firm, clock):
    backlog(firm, 300)

    assert transactions_of_a_tick() == [{firm.company.pk: 250}]
    assert firm.jobs() == ["succeeded"] * 250 + ["queued"] * 50
    assert sweep()["succeeded"] == 25


def test_a_company_that_waits_gets_its_turn_after_25_jobs_of_a_backlog(firm, outsider, clock):
    backlog(firm, 300, -HOUR)
    backlog(outsider, 1)

    assert transactions_of_a_tick() == [{firm.company.pk: 25, outsider.company.pk: 1}]


def test_backlogs_get_equal_shares(firm, outsider, clock):
    backlog(firm, 300, -HOUR)
    backlog(outsider, 130)

    assert transactions_of_a_tick() == [{firm.company.pk: 125, outsider.company.pk: 125}]


def test_while_people_wait_for_sqlite_a_transaction_holds_one_round(firm, outsider, clock):
    backlog(firm, 60)
    with patch("firmspace.core.locks.people_are_saving", return_value=True):
        assert transactions_of_a_tick() == [{firm.company.pk: 25}]
        backlog(outsider, 60)
        assert transactions_of_a_tick() == [{firm.company.pk: 25}, {outsider.company.pk: 25}]


def test_the_search_finds_the_jobs_that_are_due_and_local_in_their_order(firm, outsider, clock):
    for company in firm.company, outsider.company:
        for mode, action in product(Mode.values, ["notify", "webhook"]):
            rule = Rule.objects.create(company=company, mode=mode, action=action)
            for hours in 0, 1, -rule.pk % 3 - 2:
                pile_up(rule, 1, hours * HOUR)
            pile_up(rule, 1, -5 * HOUR, awaits_look=True)
            pile_up(rule, 1, -5 * HOUR, status=Status.WAITING_FOR_REVIEW)
    now, pk = timezone.now(), firm.company.pk
    wanted = list(due_jobs(now).filter(IN_HOUSE, company=pk).values_list("pk", flat=True))

    assert len(wanted) > 10
    assert local_work(now, [pk], most=100) == {pk: len(wanted)}
    assert lock_oldest({pk: 100}, now) == wanted
    assert lock_oldest({pk: 3, outsider.company.pk: 0}, now) == wanted[:3]


def paused(firm):
    return firm.rule(trigger="deal.won", mode=Mode.PAUSED), {}


def down(firm):
    endpoint = endpoints.create(firm.actor, url="https://never-called.example/")
    firm.all(Dependency).update(state="down", probe_at=timezone.now() + HOUR)
    return firm.rule(trigger="deal.won", action="webhook", params={"endpoint_id": endpoint.pk}), {}


def awaiting_a_look(firm):
    return firm.all(Rule).get(trigger="contact.created"), {"awaits_look": True}


def reading_done_by(work):
    """Entries of the jobs' table and indexes on PostgreSQL; on SQLite, steps in tens."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        work()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    def so_far():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
                " WHERE relname = 'rules_job'"
                " OR oid IN (SELECT indexrelid FROM pg_index"
                " WHERE indrelid = 'rules_job'::regclass)"
            )
            return cursor.fetchone()[0]

    with transaction.atomic():  # between transactions the counts may begin anew
        before = so_far()
        work()
        return so_far() - before


def search():
    assert len(lock_oldest(local_work(timezone.now()), timezone.now())) == 25


def assert_the_search_reads_little():
    for knowledge in nullcontext, statistics:
        with knowledge():
            assert 0 < reading_done_by(search) < 300


@pytest.mark.parametrize("stuck", [paused, down, awaiting_a_look])
def test_due_jobs_that_cannot_start_are_not_read(firm, clock, stuck):
    running = backlog(firm, 0)
    rule, values = stuck(firm)
    for hours in 2, 1, 0:  # older, of the same moment, and newer
        pile_up(rule, 500, -hours * HOUR, **values)
    pile_up(running, 30, -HOUR)

    assert_the_search_reads_little()
    assert tick(print)["succeeded"] == 30
    assert firm.all(Job).filter(status="queued").count() == 1500


def test_a_long_backlog_is_not_read_through(firm, clock):
    backlog(firm, 1500, -HOUR)
    backlog(firm, 1500)

    assert_the_search_reads_little()


@pytest.mark.parametrize("awaiting", [0, 1500])
@pytest.mark.parametrize(
    ("size", "status"), [(0, Status.QUEUED), (3000, Status.QUEUED), (3000, Status.SUCCEEDED)]
)
def test_nor_is_one_that_the_statistics_do_not_know_of(firm, clock, size, status, awaiting):
    pile_up(rule := backlog(firm, 0), size, HOUR, status=status)
    with statistics():
        pile_up(rule, awaiting, -HOUR, awaits_look=True)
        pile_up(rule, 1500)

        assert 0 < reading_done_by(search) < 300
        jobs = pick_shares({firm.company.pk: 25}, now := timezone.now())
        assert 0 < reading_done_by(lambda: transitions.claim(jobs, now)) < 300
        assert {job.status for job in jobs} == {Status.RUNNING}


@pytest.mark.postgres
def test_the_search_leaves_the_planner_as_it_was(firm, clock):
    backlog(firm, 25)
    with transaction.atomic(), connection.cursor() as cursor:
        before = cursor.execute("SHOW ALL").fetchall()
        search()
        assert cursor.execute("SHOW ALL").fetchall() == before
