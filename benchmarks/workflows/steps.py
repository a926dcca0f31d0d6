"""The draining workload's tasks, made by single rules and by the steps of workflows."""

import time
from collections import defaultdict
from statistics import median

from benchmarks.stage import rates_text, use_database, verdict
from benchmarks.workload import Workload
from rules.engine.sweep import drain
from rules.models import Attempt
from rules.models.rule import START


def _task(key, message, delay):
    return {"key": key, "action": "create_task", "message": message, "delay": delay}


def _workflow(*steps):
    return {"action": START, "params": {"steps": list(steps)}}


class StepsApart(Workload):
    """Ten workflows. Each step that is due queues another, for a day later."""

    has_steps = True

    def rules_for(self, messages):
        return [_workflow(_task("due", text, "1d"), _task("next", text, "1d")) for text in messages]


class StepsInARow(Workload):
    """One workflow. Only the first of its ten steps has a delay."""

    has_steps = True

    def rules_for(self, messages):
        steps = (_task(f"s{n}", text, "now" if n else "1d") for n, text in enumerate(messages))
        return [_workflow(*steps)]


CASES = {"single rules": Workload, "steps a day apart": StepsApart, "steps in a row": StepsInARow}


def compare(empty, deals_each, rounds):
    """The cases take turns, each time on a fresh copy of their database."""
    workloads, rates, costs = {}, defaultdict(list), defaultdict(list)
    for name, kind in CASES.items():
        use_database(kind.__name__.lower(), copy_of=empty)
        workloads[name] = kind("firm", deals_each=deals_each)
    for turn in range(rounds):
        for name, workload in workloads.items():
            original = type(workload).__name__.lower()
            use_database(f"{original}_{turn}", copy_of=original)
            rate, cost = measure(workload)
            rates[name].append(rate)
            costs[name].append(cost)
    first, *_ = CASES
    for name in CASES:
        share = median(rates[name]) / median(rates[first])
        print(
            f"{name:<20}{rates_text(rates[name]):<36}",
            f"{median(costs[name]) * 1000:.2f} ms of Python a job",
            "" if name == first else f" {share:.0%} {verdict(share >= 0.6, 'at least 60%')}",
        )


def measure(workload):
    """Jobs a second, and this process's processor time for each."""
    workload.reset()
    workload.release()
    began, spent = time.perf_counter(), time.process_time()
    drain()
    took, spent = time.perf_counter() - began, time.process_time() - spent
    workload.check()
    jobs = Attempt.across_companies.count()
    return jobs / took, spent / jobs
