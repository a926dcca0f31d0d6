"""How long a backtest takes, and how much memory, as the history grows. And an idle tick.

    python -m benchmarks.backtest [--events 1000 25000 100000] [--postgres]

The numbers of events are multiples of 500.
Each deal has a customer and enters Offer once, within 80 days. A third move on two hours later.
"""

import argparse
import multiprocessing
import re
import time
import timeit
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

import time_machine
from django.core.management.color import no_style
from django.db.models import F

from benchmarks.stage import installation

SAMPLE = 500
TIME_RULES: dict[str, dict[str, Any]] = {
    "deal.idle": {"days": 100},
    "date.reached": {"field": "deal.close_date", "offset_days": -1},
}
RULES: dict[str, dict[str, Any]] = {
    "task after a day": {"delay": "1d"},
    "with a condition, once, in working hours": {
        "delay": "3d",
        "conditions": [{"field": "deal.amount", "op": "gt", "value": "5000"}],
        "frequency": "once",
        "working_hours": True,
    },
    "note on the customer after 30 days": {
        "delay": "30d",
        "action": "add_note",
        "params": {"on": "contact"},
    },
}


def fill(events: int) -> None:
    """A sample is written through the services. The rest are copies of its rows."""
    from django.db import connection, transaction
    from django.utils import timezone

    from firmspace.crm.models import Contact, Deal
    from firmspace.crm.services import contacts, deals
    from firmspace.events.models import Change, Event
    from tests.firm import Firm

    start = timezone.now() - timedelta(days=85)
    with time_machine.travel(start - timedelta(days=1)):
        firm = Firm(f"firm-{events}")
        people = [(firm.actor, Contact(name=f"No. {n}")) for n in range(SAMPLE)]
        drafts = [
            Deal(title=f"Deal {n}", stage=firm.offer, amount=n % 10 * 1000, contact=customer)
            for n, customer in enumerate(contacts.create_all(people))
        ]
    with time_machine.travel(start):
        made = deals.create_all([(firm.actor, draft) for draft in drafts])
    with time_machine.travel(start + timedelta(hours=2)):
        deals.update_all([(firm.actor, deal.pk, {"stage": firm.won}) for deal in made[::3]])
    copied = [
        (firm.all(Contact), ["id"], []),
        (firm.all(Deal), ["id", "contact_id"], ["created_at"]),
        (firm.all(Change).filter(record_type__in=["deal", "contact"]), ["record_id"], ["at"]),
        (firm.all(Event).exclude(deal_id=None), ["subject_id", "deal_id", "contact_id"], ["at"]),
    ]
    with transaction.atomic():
        for rows, ids, times in copied:
            multiply(rows, events // SAMPLE, ids, times)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Contact, Deal]):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")
    for name, values in RULES.items():
        firm.rule(name=name, mode="off", **values)


def multiply(rows: Any, times: int, ids: list[str], moments: list[str]) -> None:
    """Each copy has the next ids, and happens later."""
    from django.db import connection

    meta = rows.model._meta
    sample = rows.model.across_companies.filter(pk__in=list(rows.values_list("pk", flat=True)))
    fields = [field for field in meta.fields if field.column in ids or not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    with connection.cursor() as cursor:
        for number in range(1, times):
            shifts: dict[str, Any] = dict.fromkeys(ids, number * SAMPLE)
            shifts |= dict.fromkeys(moments, timedelta(days=80) * number / times)
            values = (
                F(field.column) + shifts[field.column] if field.column in shifts else field.attname
                for field in fields
            )
            select, parameters = sample.order_by().values_list(*values).query.sql_with_params()
            cursor.execute(f'INSERT INTO "{meta.db_table}" ({columns}) {select}', parameters)


def idle_tick(events: int) -> None:
    """With a timer for every deal, none of them due."""
    from firmspace.companies.models import Company
    from firmspace.core.actor import Actor
    from rules.authoring.service import rules
    from rules.engine.enqueue.timers import run_timers
    from rules.engine.sweep import sweep
    from rules.models import Timer

    company = Company.objects.get(slug=f"firm-{events}")
    for trigger, params in TIME_RULES.items():
        values = {"name": trigger, "trigger": trigger, "trigger_params": params, "action": "notify"}
        rules.create(Actor(company), **values)
    run_timers()
    timers = Timer.objects.of(company).count()
    assert timers == events, timers
    seconds = median(timeit.repeat(sweep, number=1, repeat=101))
    print(f"{events:>7} deals   {seconds * 1000:5.1f} ms an idle tick, with {timers} timers set")


def measure(events: int, name: str) -> None:
    from rules.models import Rule
    from rules.simulation.backtest import backtest

    rule = Rule.across_companies.get(company__slug=f"firm-{events}", name=name)
    wall, cpu = time.perf_counter(), time.process_time()
    result = backtest(rule)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    assert result.counts.total() == events, result.counts
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    print(f"{events:>7} events  {wall:5.1f} s  {cpu:5.1f} s CPU  {peak:4.0f} MB  {name}")


def apart(work: Any, *arguments: Any) -> None:
    """In a process of its own, so that the peak of memory is that of the work alone."""
    from django.db import connection

    connection.close()
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[1000, 25_000, 100_000])
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with installation(postgres=options.postgres):
        for events in options.events:
            apart(fill, events)
            for name in RULES:
                apart(measure, events, name)
            apart(idle_tick, events)


if __name__ == "__main__":
    main()
