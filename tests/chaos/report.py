"""The figures of a run, and its verdict."""

from collections import Counter
from itertools import chain, islice

from rules.models import Attempt, Job
from tests.chaos import connection, gather
from tests.chaos.count import LOCAL, Cases, breaches, given_up
from tests.chaos.crew import STACK, TOKEN
from tests.chaos.receivers import HANG
from tests.chaos.sign_in import signed_out
from tests.servers.scripted import DROP

EXAMPLES = 3  # of each kind of breach


def report(scene, options, hits, cut_short):
    """Whether all is 0 that must be."""
    workload, crew = scene.workload, scene.crew
    ways_by_company = [gather.ways_of(sample) for sample in workload.samples]
    cases, ways = Cases(gather.cases(scene, ways_by_company)), list(chain(*ways_by_company))
    refusals = sum(receiver.done[554] for receiver in scene.receivers)
    wrong = breaches(cases) | given_up(cases, refusals)
    wrong |= {
        "runs that went astray": [repr(way) for way in ways if way.is_astray],
        "records of ours that came back as new": workload.connected.doubled_here(),
        "mailboxes that were signed out": signed_out(),
        "tokens in a log": crew.logged(TOKEN),
        "processes that ended by themselves": crew.deaths,
        "tracebacks": crew.logged(STACK),
        "faults that hit nothing": [repr(hit) for hit in hits if not all(hit[1].values())],
        "out of time, or cut short": cut_short,
    }

    print(f"{len(workload.firms)} companies on {options.database}, seed {options.seed}")
    print_totals(scene)
    print_faults(hits)
    print_outcomes(scene, cases)
    print_runs(ways)
    print_verdict(wrong)
    return not any(wrong.values())


def print_totals(scene):
    provider, books = scene.provider, [receiver.calls for receiver in scene.receivers]
    done = sum((receiver.done for receiver in scene.receivers), Counter())
    turned_down = sum(times for step, times in done.items() if isinstance(step, int))
    print(f"  {Job.across_companies.count():,} jobs in the database")
    print(
        f"  {sum(map(len, books)):,} of them called a mail server or a webhook receiver, "
        f"in {sum(map(Counter.total, books)):,} calls: {done[HANG]:,} left hanging, "
        f"{done[DROP]:,} dropped, {turned_down:,} answered with an error"
    )
    print(f"  {len(scene.crm.writes):,} writes were sent to the CRM")
    print(
        f"  {provider.rotations:,} refreshes of OAuth tokens, "
        f"{provider.replaced_ones_used:,} with a token that had been replaced"
    )
    print(f"  {scene.duration} from the start until all was counted")


def print_faults(hits):
    print("\nFaults")
    for fault in sorted({name for name, _figures in hits}):
        times = [figures for name, figures in hits if name == fault]
        totals = (f"{sum(figures[what] for figures in times)} {what}" for what in times[0])
        print(f"  {len(times)} x {fault:<20} {', '.join(totals)}")


def print_outcomes(scene, cases):
    columns = ("arrived", "succeeded", "skipped", "unknown", "failed")
    table = Counter()
    for case, times in cases.times.items():
        for row in (case.kind, "all"):
            table[row, "arrived"] += times * case.effects
            table[row, case.status] += times
    print(f"\n{'Jobs with an effect':<24}" + "".join(f"{column:>10}" for column in columns))
    for row in (*LOCAL, *scene.books, *connection.KINDS, "all"):
        print(f"  {row:<22}" + "".join(f"{table[row, column]:>10,}" for column in columns))
    arrived = cases.found(lambda case: case.status == "unknown" and case.effects).total()
    retries = Attempt.across_companies.filter(number__gt=1).count()
    copies = scene.books["de-duplicated webhook"].copies_dropped
    print(f"  {table['all', 'unknown']:,} unknown, of which {arrived:,} had arrived")
    print(f"  {retries:,} retries, of which {copies:,} were dropped as copies")


def print_runs(ways):
    ended = Counter(way.status for way in ways if way.status)
    late = Counter("replied" in way.jobs for way in ways if way.reply == "late" and way.wanted)
    print(f"\n{ended.total():,} runs:", ", ".join(f"{n:,} {status}" for status, n in ended.items()))
    print(f"  {late[True]} replies came just before their timeout, and {late[False]} just after")


def print_verdict(wrong):
    print("\nMust be 0")
    for name, found in wrong.items():
        print(f"  {(times := Counter(found)).total()} {name}")
        for example in islice(times, EXAMPLES):
            print(f"      {example}"[:2000])
    print("\nFAILED" if any(wrong.values()) else "\nPASSED")
