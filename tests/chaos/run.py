"""Feeds the work in waves, meets each wave with a fault, and reports."""

import sys
from collections import Counter

import requests

from firmspace.companies import tokens
from rules.engine.results.retry import GAPS
from rules.models import Attempt, Job
from tests.chaos import faults
from tests.chaos.count import Case, breaches, given_up
from tests.chaos.scene import OutOfTime, Scene
from tests.chaos.workload import COMPANIES, KINDS, open_jobs
from tests.servers.programs import wait_until

JOBS_A_ROUND = 2000
EXAMPLES = 3  # of each kind of breach


def run(options, postgres, stack):
    """Whether every promise held and every fault hit."""
    scene = Scene(options, postgres, stack)
    rounds = max(1, options.jobs // JOBS_A_ROUND)
    plan = [fault for _ in range(rounds) for fault in faults.one_round(scene)]
    names = sorted({fault.__name__ for fault in plan})
    if not (plan := [fault for fault in plan if options.only in (None, fault.__name__)]):
        sys.exit(f"--only takes one of {', '.join(names)}.")

    hits, late = [], []
    try:
        play(scene, plan, hits)
    except OutOfTime as awaited:
        scene.tripwire.clear()
        late.append(f"waited for {awaited}")
    cases = gather(scene)
    refusals = sum(receiver.done[554] for receiver in scene.receivers)
    wrong = breaches(cases) | given_up(cases, refusals)
    wrong |= {
        "processes that ended by themselves": scene.crew.deaths,
        "tracebacks": scene.crew.tracebacks(),
        "faults that hit nothing": [hit for hit in hits if not all(hit[1].values())],
        "out of time": late,
    }

    print(f"{len(cases)} jobs of {COMPANIES} companies on {options.database}, seed {options.seed}")
    print_faults(hits)
    print_outcomes(scene, cases)
    print_verdict(wrong)
    return not any(wrong.values())


def play(scene, plan, hits):
    workload = scene.workload
    for index, fault in enumerate(plan):
        print(f"{index + 1}/{len(plan)} {fault.__name__}", file=sys.stderr)
        scene.wait("the processes to start", scene.crew.is_up)
        # Or the faults would be over early, and most jobs would run in peace.
        scene.wait("the backlog to shrink", lambda: open_jobs().count() <= 100)
        workload.add_deals(workload.deals_left // (len(plan) - index + 1))
        hits.append((fault.__name__, fault(scene)))
    workload.add_deals(workload.deals_left)
    scene.wait("the last jobs to end", lambda: not open_jobs().exists())
    scene.wait("the processes to start", scene.crew.is_up)


def gather(scene):
    rows = Job.across_companies.values_list(
        "rule__name", "event__data", "status", "incident", "retries"
    )
    jobs = {(kind, data["deal"]["title"]): rest for kind, data, *rest in rows}
    inbox, cases = open_incidents(scene), []
    for kind, book in scene.workload.books.items():
        effects, confirmed = book.effects(), book.confirmed()
        for deal in [*scene.workload.stays, *effects.keys() - scene.workload.stays.keys()]:
            status, incident, retries = jobs.get((kind, deal), (None, None, 0))
            arrived = effects[deal], deal in confirmed
            wanted = scene.workload.stays.get(deal, False)
            cases.append(
                Case(kind, deal, wanted, *arrived, status, incident in inbox, retries < len(GAPS))
            )
    return cases


def open_incidents(scene):
    """As each company's owner gets them from the server."""
    scene.crew.kept_down.clear()
    scene.crew.tend()
    url, ids = wait_until(lambda: scene.crew.url), set()
    with requests.Session() as session:
        session.trust_env = False
        for firm in scene.workload.firms:
            token = tokens.issue(firm.company, firm.owner, "Chaos", ["*"])
            reply = session.get(
                f"{url}/api/v1/incidents?open=true&limit=1000",
                headers={"Authorization": f"Bearer {token}"},
                timeout=60,
            )
            reply.raise_for_status()
            ids |= {incident["id"] for incident in reply.json()["items"]}
    return ids


def print_faults(hits):
    print("\nFaults")
    for fault in sorted({name for name, _figures in hits}):
        times = [figures for name, figures in hits if name == fault]
        totals = (f"{sum(figures[what] for figures in times)} {what}" for what in times[0])
        print(f"  {len(times)} x {fault:<20} {', '.join(totals)}")


def print_outcomes(scene, cases):
    statuses = ("succeeded", "skipped", "unknown", "failed")
    print(f"\n{'Jobs':<24}" + "".join(f"{column:>10}" for column in ("arrived", *statuses)))
    for kind in KINDS:
        its = [case for case in cases if case.kind == kind]
        ended = Counter(case.status for case in its)
        row = sum(case.effects for case in its), *(ended[status] for status in statuses)
        print(f"  {kind:<22}" + "".join(f"{count:>10}" for count in row))
    unknown = [case for case in cases if case.status == "unknown"]
    arrived = sum(bool(case.effects) for case in unknown)
    retries = Attempt.across_companies.filter(number__gt=1).count()
    copies = scene.receivers[-1].copies_dropped()
    print(f"  {len(unknown)} unknown, of which {arrived} had arrived")
    print(f"  {retries} retries, of which {copies} were dropped as copies")


def print_verdict(wrong):
    print("\nMust be 0")
    for name, found in wrong.items():
        print(f"  {len(found)} {name}")
        for example in found[:EXAMPLES]:
            print(f"      {example}"[:2000])
    print("\nFAILED" if any(wrong.values()) else "\nPASSED")
