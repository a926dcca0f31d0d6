"""Drains the same backlog with the engine, with four job libraries and with hand-written SQL.

python -m benchmarks.draining [--deals N] [--rounds N]
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from statistics import median

from benchmarks.stage import installation, rates_text, verdict
from tests.servers.redis import RedisServer

ENGINE, SQL = "Firmspace", "hand-written SQL"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=10, help="of each company")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with installation(postgres=True), RedisServer() as redis:
        from benchmarks.draining import by_hand, peers
        from benchmarks.workload import Workload
        from rules.engine.sweep import drain

        libraries = {
            "huey": peers.under_huey,
            "PgQueuer, 1 thread": partial(peers.under_pgqueuer, threads=1),
            "PgQueuer, 2 threads": partial(peers.under_pgqueuer, threads=2),
            "Procrastinate": peers.under_procrastinate,
            "RQ": peers.under_rq,
        }
        contenders = {ENGINE: lambda workload, redis_url: drain, SQL: by_hand.in_sql} | libraries
        workload, runs = Workload("firm", deals_each=options.deals), defaultdict(list)
        for _ in range(options.rounds):
            for name, prepare in contenders.items():
                workload.reset()
                workload.release()
                work = prepare(workload, redis.url)
                began = time.perf_counter()
                work()
                runs[name].append(workload.size / (time.perf_counter() - began))
                workload.check(history=name not in libraries)

    rates = {name: median(rates) for name, rates in runs.items()}
    for name, rate in rates.items():
        print(f"{name:<21}{rates_text(runs[name]):<36} {ENGINE}: {rates[ENGINE] / rate:.2f}×")
    lead, share = rates[ENGINE] / max(map(rates.get, libraries)), rates[ENGINE] / rates[SQL]
    print(f"{lead:.1f} times the fastest library", verdict(lead >= 10, "at least 10"))
    print(f"{share:.0%} of {SQL}", verdict(share >= 0.5, "at least 50%"))


if __name__ == "__main__":
    main()
