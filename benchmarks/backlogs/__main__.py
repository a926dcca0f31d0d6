"""Drains backlogs of one size and different shapes: one company, stuck jobs, mixed rules.

python -m benchmarks.backlogs [--postgres] [--jobs N] [--rounds N]
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from django.db import connection

from benchmarks.stage import installation, rates_text, use_database, verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--jobs", type=int, default=2000, help="a multiple of 200")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with installation(postgres=options.postgres):
        from benchmarks.backlogs.cases import CASES

        empty, workloads = Path(connection.settings_dict["NAME"]).name, {}
        for name, (kind, *_) in CASES.items():
            use_database(kind.__name__.lower(), copy_of=empty)
            workloads[name] = kind(options.jobs)
            workloads[name].reset()
        rates = defaultdict(list)
        for turn in range(options.rounds):
            for name, workload in workloads.items():
                original = type(workload).__name__.lower()
                use_database(f"{original}_{turn}", copy_of=original)
                rates[name].append(measure(workload))

    for name, (_, other, target) in CASES.items():
        print(f"{name:<33}{rates_text(rates[name]):<36}", end="" if other else "\n")
        if other:
            share = median(rates[name]) / median(rates[other])
            print(
                f"{share:4.0%} of {other}, {1 / share:.2f} times as long",
                verdict(share >= target, f"at least {target:.0%}"),
            )


def measure(workload):
    from rules.engine.sweep import drain

    workload.release()
    began = time.perf_counter()
    drain()
    took = time.perf_counter() - began
    workload.check()
    return workload.size / took


if __name__ == "__main__":
    main()
