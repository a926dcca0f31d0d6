"""How soon one company's job starts while a single rq worker drains another's backlog.

python -m benchmarks.fairness [--jobs N]
"""

import argparse
import random
import time
from statistics import median

from django.utils import timezone

from benchmarks.stage import installation, peak_megabytes, rq_workers, verdict
from tests.servers.programs import wait_until


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    jobs = parser.parse_args().jobs
    with installation(postgres=True):
        from benchmarks.workload import RULES, Workload
        from tests.firm import Firm

        backlog = Workload("large", companies=1, deals_each=jobs // RULES)
        neighbour = Firm("small")
        neighbour.rule()
        backlog.reset()
        with rq_workers(1) as (worker,):
            backlog.release()
            delays = []
            while not backlog.is_drained():
                delays.append(start_delay(neighbour))
                time.sleep(1 + random.random())
            peak = peak_megabytes(worker)
        backlog.check()
        print(f"{jobs:,} jobs of one company: {backlog.rate():.0f} a second, in {peak:.0f} MB")
    print(
        f"Meanwhile {len(delays)} jobs of another started after {median(delays):.2f} s (median),",
        f"{max(delays):.2f} s (most)",
        verdict(max(delays) <= 2, "within 2 s"),
    )


def start_delay(firm):
    from rules.models import Attempt, Job

    deal, now = firm.deal(stage=firm.offer), timezone.now()
    firm.all(Job).filter(deal_id=deal.pk).update(due_at=now, run_at=now)
    attempt = wait_until(firm.all(Attempt).filter(job__deal_id=deal.pk, outcome="succeeded").first)
    return (attempt.started_at - now).total_seconds()


if __name__ == "__main__":
    main()
