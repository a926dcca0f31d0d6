"""The speed claims, as counts of statements and as query plans."""

import re
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from firmspace.companies.models import Company
from firmspace.events.models import Event
from rules.engine.queue.local_search import local_work
from rules.engine.sweep import sweep, tick
from rules.models import Job, Rule
from tests.firm import Firm

VERB = re.compile(r"\b(WITH|SELECT|UPDATE|DELETE)\b")
WHOLE_TABLE = r"Seq Scan on rules_job|SCAN (rules_job|job|U0)\b"


def count_statements(work):
    with CaptureQueriesContext(connection) as statements:
        work()
    return len(statements)


def pile_up(rule, count, due_in=timedelta(0), **values):
    """Jobs whose events are about no record."""
    now, company = timezone.now() + due_in, rule.company
    events = Event.objects.bulk_create(
        Event(company=company, at=now, type=rule.trigger) for _ in range(count)
    )
    Job.objects.bulk_create(
        Job(company=company, rule=rule, event=event, due_at=now, run_at=now, **values)
        for event in events
    )


def add_idle_rules(firm):
    others = [{"trigger": "deal.won"}, {"trigger": "deal.stage_entered", "stage": firm.lost}]
    Rule.objects.bulk_create(
        Rule(company=firm.company, name="Other", action="notify", **values)
        for values in others * 250
    )


@contextmanager
def statistics():
    """SQLite keeps them in the connection, where a rollback does not reach them."""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
        try:
            yield
        finally:
            if connection.vendor == "sqlite":
                for table in ("sqlite_stat1", "sqlite_stat4"):
                    cursor.execute(f"DROP TABLE IF EXISTS {table}")
                connection.connection.execute("PRAGMA writable_schema = RESET")


def plans_of(work, table):
    """The plan of each statement by which the work finds rows of the table."""
    statements = []

    def record(execute, sql, params, many, context):
        if re.search(rf"\b{table}\b", sql) and not sql.startswith("INSERT"):
            statements.append((sql, params))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(record):
        work()
    plans = []
    with connection.cursor() as cursor:
        for sql, params in statements:
            cursor.execute(VERB.sub(rf"{connection.ops.explain_prefix} \g<0>", sql, 1), params)
            while not cursor.description:  # of the settings before it
                cursor.nextset()
            plans.append("\n".join(row[-1] for row in cursor.fetchall()))
    return plans


def test_a_backlog_neither_holds_up_another_company_nor_is_read_through(firm, outsider, clock):
    rule = firm.rule(trigger="contact.created")
    add_idle_rules(firm)
    pile_up(rule, 2000, status="succeeded")
    pile_up(rule, 5000)
    outsider.rule()
    outsider.deal(stage=outsider.offer)
    clock.advance(hours=1)

    assert sweep() == {"claimed": 26, "succeeded": 26}
    assert (len(firm.tasks()), len(outsider.tasks())) == (25, 1)

    # SQLite has statistics only if someone asks for them; PostgreSQL gathers them by itself.
    for knowledge in (nullcontext, statistics) if connection.vendor == "sqlite" else (statistics,):
        with knowledge():
            plans = plans_of(sweep, "rules_job")
            search_for_companies = plans_of(lambda: local_work(timezone.now()), "rules_job")[0]
        everything = "\n\n".join(plans)
        assert not re.search(WHOLE_TABLE, everything), everything
        assert "due_jobs_of_a_rule" in search_for_companies, everything


def test_companies_share_a_batch_and_each_gets_its_oldest_25(firm, outsider, clock):
    def add_company(number):
        small = Firm(f"firm{number}")
        pile_up(small.rule(trigger="contact.created"), 1)

    pile_up(firm.rule(trigger="contact.created"), 3000)
    pile_up(outsider.rule(trigger="contact.created"), 10)
    for_two = count_statements(sweep)
    for number in range(5):
        add_company(number)

    assert count_statements(sweep) == for_two
    assert firm.jobs() == ["succeeded"] * 50 + ["queued"] * 2950
    assert Job.across_companies.filter(status="succeeded").count() == 50 + 10 + 5
    add_company(5)
    with statistics():
        everything = "\n\n".join(plans_of(sweep, "rules_job"))
    assert not re.search(WHOLE_TABLE, everything), everything


@pytest.mark.parametrize(
    ("search", "each_round", "rounds"), [(0.001, 0.03, 1), (0.01, 0.04, 3), (0.5, 0.3, 2)]
)
def test_a_backlog_gets_rounds_for_ten_times_the_search_and_a_second_at_most(
    firm, clock, search, each_round, rounds
):
    pile_up(firm.rule(trigger="contact.created"), 800)
    readings = [0, *(search + n * each_round for n in range(9))]

    with patch("rules.engine.sweep.monotonic", side_effect=readings):
        assert tick(print)["succeeded"] == 250 * rounds


def test_an_idle_sweep_costs_the_same_for_fifty_companies(firm, clock):
    def add_waiting_job(company):
        rule = Rule.objects.create(company=company, trigger="deal.won", action="notify")
        pile_up(rule, 1, due_in=timedelta(hours=1))

    add_waiting_job(firm.company)
    for_one = count_statements(sweep)

    for number in range(49):
        add_waiting_job(Company.objects.create(slug=f"firm{number}"))
    assert count_statements(sweep) == for_one <= 5


def test_a_save_costs_four_statements_more_however_many_rules_do_not_match(firm):
    firm.rule()
    first, second, third = firm.deals(3)
    with patch("firmspace.events.publishing.subscribers", []):
        bare = count_statements(lambda: firm.move(third, firm.offer))
    alone = count_statements(lambda: firm.move(first, firm.offer))
    add_idle_rules(firm)

    assert count_statements(lambda: firm.move(second, firm.offer)) == alone <= bare + 4
    assert firm.jobs() == ["queued"] * 2
