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
OTHER_JOBS = """
WITH event AS (
    INSERT INTO events_event (company_id, at, type, subject_type, subject_id, deal_id, data, depth,
        trace_id)
    SELECT (%(companies)s)[n %% cardinality(%(companies)s) + 1], now() - n * interval '1 minute',
        'deal.stage_entered', 'deal', n + 1e6, n + 1e6, '{}', 0, md5(n::text)
    FROM generate_series(1, %(rows)s / 10) AS n RETURNING *, id %% 200 < 20 AS waits)
INSERT INTO rules_job (company_id, rule_id, event_id, deal_id, status, due_at, run_at, ended_at,
    code, error_class, attempts, retries, token, sending, in_doubt, escalated)
SELECT event.company_id, rule.id, event.id, deal_id,
    CASE WHEN waits THEN 'queued' ELSE 'succeeded' END, at,
    CASE WHEN waits THEN at + interval '1 year' ELSE at END, CASE WHEN NOT waits THEN at END,
    '', '', 0, 0, '', false, false, false
FROM event JOIN rules_rule AS rule ON rule.company_id = event.company_id AND NOT rule.built_in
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
