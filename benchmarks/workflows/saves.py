"""The same saves in two databases. In one, the company's workflow has many runs that wait."""

import time
from collections import defaultdict
from statistics import median

from django.db import connection

from benchmarks.stage import use_database, verdict
from rules.models import Job, Run
from tests.firm import Firm
from tests.rules.workflows.building import offer, task, wait, workflow

TURNS, DEALS_A_TURN = 10, 10
FIRST_ID = 1_000_000  # of the copies


def compare(empty, runs):
    use_database("alone", copy_of=empty)
    firm = Firm("firm")
    moved_on = wait("on", "deal.stage_entered", "30d", [task("call")], stage_id=firm.negotiation.pk)
    workflow(firm, moved_on)
    use_database("crowded", copy_of="alone")
    pile_up(firm, runs)
    times = defaultdict(lambda: defaultdict(list))
    for _ in range(TURNS):
        for database in "alone", "crowded":
            use_database(database)
            list(saves(firm))  # a new connection has yet to read its tables' descriptions
            for _ in range(DEALS_A_TURN):
                for name, seconds in saves(firm):
                    times[name][database].append(seconds)
    assert firm.all(Run).filter(ended_at=None).count() == runs
    assert firm.tasks() == ["call"] * TURNS * (DEALS_A_TURN + 1)
    for name, taken in times.items():
        alone, crowded = median(taken["alone"]), median(taken["crowded"])
        print(
            f"{name:<44}{crowded * 1000:5.1f} ms beside {runs:,} runs,",
            f"{crowded / alone:.2f} times {alone * 1000:.1f} ms",
            verdict(crowded <= 1.2 * alone, "at most 1.2"),
        )


def saves(firm):
    """Each with the jobs that it runs before it returns."""
    ours, other = (firm.deal(contact=firm.contact()) for _ in range(2))
    for name, deal, stage in (
        ("a save that starts a run", ours, firm.offer),
        ("the awaited event, of a deal without a run", other, firm.negotiation),
        ("the awaited event, which ends a wait", ours, firm.negotiation),
    ):
        began = time.perf_counter()
        firm.move(deal, stage)
        yield name, time.perf_counter() - began


def pile_up(firm, count):
    """One real run, and copies of its rows: a contact, a deal, two events and two jobs each."""
    deal = offer(firm)
    start, step = firm.all(Job)
    own, second = f"{FIRST_ID} + n", f"{FIRST_ID + count} + n"
    about = {"deal_id": own, "contact_id": own}
    for row, columns in (
        (deal.contact, {"id": own}),
        (deal, {"id": own, "contact_id": own}),
        (start.event, {"id": own, "subject_id": own, **about}),
        (step.event, {"id": second, "subject_id": own, **about}),
        (step.run, {"id": own, "event_id": own, **about}),
        (start, {"id": own, "event_id": own, "deal_id": own}),
        (step, {"id": second, "event_id": second, "deal_id": own, "run_id": own}),
    ):
        _copy(row, count - 1, columns)
    with connection.cursor() as cursor:
        for statement in ("ANALYZE", "CHECKPOINT") if connection.vendor == "postgresql" else ():
            cursor.execute(statement)


def _copy(row, count, changed):
    table, names = row._meta.db_table, [field.column for field in row._meta.fields]
    quoted = {name: f'"{name}"' for name in names}
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE ns(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ns WHERE n < {count})"
            f" INSERT INTO {table} ({', '.join(quoted.values())})"
            f" SELECT {', '.join((quoted | changed).values())} FROM ns, {table}"
            f" WHERE id = {row.pk}"
        )
