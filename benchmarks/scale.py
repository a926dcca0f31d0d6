"""rq workers on the draining workload: one or two, in a small database or a crowded one.

python -m benchmarks.scale [--rounds N] [--rows N] [--companies N]
"""

import argparse
import time
from collections import defaultdict
from statistics import median

from django.db import connection

from benchmarks.stage import (
    installation,
    peak_megabytes,
    rates_text,
    rq_workers,
    use_database,
    verdict,
)
from tests.servers.programs import wait_until

DEALS_EACH = 50

# Ten jobs an event, as in the workload. Nine in ten have ended, and the others wait.
# What is not named comes from a real row, so that a new column needs no word here.
OTHER_JOBS = """
WITH event AS (
    INSERT INTO events_event SELECT made.*
    FROM (SELECT real FROM events_event AS real WHERE deal_id IS NOT NULL LIMIT 1) AS sample,
        generate_series(1, %(rows)s / 10) AS n,
        json_populate_record(real, json_build_object(
            'id', nextval('events_event_id_seq'), 'at', now() - n * interval '1 minute',
            'company_id', (%(companies)s)[n %% cardinality(%(companies)s) + 1],
            'subject_id', n + 1000000, 'deal_id', n + 1000000, 'trace_id', md5(n::text))) AS made
    RETURNING *, id %% 200 < 20 AS waits)
INSERT INTO rules_job SELECT made.*
FROM (SELECT real FROM rules_job AS real LIMIT 1) AS sample,
    event JOIN rules_rule AS rule ON rule.company_id = event.company_id AND NOT rule.built_in,
    json_populate_record(real, json_build_object(
        'id', nextval('rules_job_id_seq'), 'company_id', event.company_id, 'rule_id', rule.id,
        'event_id', event.id, 'deal_id', event.deal_id, 'due_at', at,
        'status', CASE WHEN waits THEN 'queued' ELSE 'succeeded' END,
        'run_at', CASE WHEN waits THEN at + interval '1 year' ELSE at END,
        'ended_at', CASE WHEN NOT waits THEN at END)) AS made
ORDER BY event.id
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of other jobs")
    parser.add_argument("--companies", type=int, default=5000)
    options = parser.parse_args()
    with installation(postgres=True):
        cases = build_cases(options.rows, options.companies)
        runs, megabytes = defaultdict(list), defaultdict(list)
        for _ in range(options.rounds):
            for name, (database, workload, workers, _target) in cases.items():
                use_database(database)
                rate, peak = measure(workload, workers)
                runs[name].append(rate)
                megabytes[name].append(peak)

    usual = median(next(iter(runs.values())))
    for name, (*_, target) in cases.items():
        rate, peak = median(runs[name]), max(megabytes[name])
        print(
            f"{name:<40}{rates_text(runs[name]):<36}",
            f"{rate / usual:.2f}×",
            verdict(rate / usual >= target, f"at least {target}") if target else "",
            f"{peak:.0f} MB",
            verdict(peak < 150, "under 150"),
        )


def build_cases(rows, companies):
    """By name: the database, what is drained there, by how many workers, and the target ratio."""
    from benchmarks.workload import Workload

    usual = Workload("firm", deals_each=DEALS_EACH)
    use_database("rows", copy_of="postgres")
    with connection.cursor() as cursor:
        cursor.execute(OTHER_JOBS, {"companies": usual.company_ids, "rows": rows})
        assert cursor.rowcount == rows
    use_database("companies", copy_of="postgres")
    small = Workload("small", companies=companies, deals_each=1)
    return {
        "one worker": ("postgres", usual, 1, None),
        "two workers": ("postgres", usual, 2, 1.6),
        f"beside {rows:,} other jobs": ("rows", usual, 1, 0.8),
        f"beside {companies:,} companies that wait": ("companies", usual, 1, 0.8),
        f"spread over {companies:,} companies": ("companies", small, 1, 0.8),
    }


def measure(workload, workers):
    workload.reset()
    with rq_workers(workers) as processes:
        workload.release()
        wait_until(lambda: time.sleep(1) or workload.is_drained(), timeout=900)
        peak = max(map(peak_megabytes, processes))
    workload.check()
    rate = workload.rate()
    workload.reset()  # its jobs wait again, for the other cases in this database
    return rate, peak


if __name__ == "__main__":
    main()
