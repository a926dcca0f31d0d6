"""Time and memory of a schedule over all open deals: a task for each, and a digest of them.

python -m benchmarks.schedule [--postgres] [COUNT ...]
"""

import argparse
import multiprocessing
import re
import time
from datetime import timedelta
from pathlib import Path

import time_machine

from benchmarks.backtest import apart
from benchmarks.stage import installation, verdict

OWNERS = 10
SLACK = 1.2  # ten times the deals may take twelve times as long, and this much more memory
NO_TASK = {"field": "deal.open_tasks", "op": "eq", "value": "0"}
RULES = {
    "a digest for each owner": (
        {"digest": True},
        "notify",
        "{{ digest.count }}\n{{ digest.lines }}",
    ),
    "a task for each deal": ({}, "create_task", "Review {{ deal.title }}"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    results = {name: [] for name in RULES}
    with installation(postgres=options.postgres):
        for count in options.counts:
            apart(fill, count)
            for name, measured in results.items():
                queue = multiprocessing.SimpleQueue()
                apart(measure, count, name, queue)
                measured.append(queue.get())
    growth = options.counts[-1] / options.counts[0]
    for name, measured in results.items():
        (seconds, peak), (last_seconds, last_peak) = measured[0], measured[-1]
        longer, larger = last_seconds / seconds, last_peak / peak
        print(
            f"{name}: {growth:.0f} times the deals take {longer:.1f} times as long",
            verdict(longer <= growth * SLACK, f"at most {growth * SLACK:.0f}"),
            f"and {larger:.2f} times the memory",
            verdict(larger <= SLACK, "flat"),
        )


def fill(count):
    from django.db import connection

    from firmspace.crm.models import Contact, Deal
    from tests.firm import Firm

    firm = Firm(f"bench{count}")
    owners = [firm.member(f"owner{n}") for n in range(OWNERS)]
    for start in range(0, count, 1000):
        numbers, ours = range(start, min(start + 1000, count)), {"company": firm.company}
        contacts = [Contact(name=f"Customer {n}", **ours) for n in numbers]
        Contact.across_companies.bulk_create(contacts)
        ours |= {"stage": firm.offer, "amount": 100}
        Deal.across_companies.bulk_create(
            Deal(title=f"Deal {n}", contact=contact, owner=owners[n % OWNERS], **ours)
            for n, contact in zip(numbers, contacts, strict=True)
        )
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def measure(count, name, results):
    """From the schedule's time until its last job has ended."""
    from firmspace.companies.models import Company
    from firmspace.core.actor import Actor
    from firmspace.crm.models import Notification, Task
    from rules.authoring.service import rules
    from rules.engine.sweep import drain

    company, (settings, action, message) = Company.objects.get(slug=f"bench{count}"), RULES[name]
    rule = rules.create(
        Actor(company),
        name=name,
        trigger="schedule",
        trigger_params={"every": "week", "over": "deals"} | settings,
        conditions=[NO_TASK],
        action=action,
        message=message,
    )
    with time_machine.travel(rule.timers.get().due_at + timedelta(seconds=1)):
        wall, cpu = time.perf_counter(), time.process_time()
        drain(company)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    if settings:
        bodies = Notification.objects.of(company).values_list("body", flat=True)
        assert sum(int(body.split()[0]) for body in bodies) == count
    else:
        assert Task.objects.of(company).values("deal").distinct().count() == count
        assert rule.jobs.count() == count
    rules.delete(Actor(company), rule)
    print(f"{count:>7} deals  {wall:6.1f} s  {cpu:6.1f} s CPU  {peak:4.0f} MB  {name}", flush=True)
    results.put((wall, peak))


if __name__ == "__main__":
    main()
