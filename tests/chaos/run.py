"""Feeds the work, spreads the faults evenly over it, and has the result counted."""

import sys
import time
import traceback
from contextlib import suppress

from django.db import connection

from rules.models import Job
from tests.chaos import faults
from tests.chaos.report import report
from tests.chaos.scene import OutOfTime, Scene

GRACE = 45  # seconds for the open jobs of a run that was cut short


def run(options, postgres, stack):
    """Whether every promise held and every fault hit."""
    scene = Scene(options, postgres, stack)
    plan = [fault for _ in range(options.rounds) for fault in faults.one_round(scene)]
    names = sorted({fault.__name__ for fault in plan})
    if not (plan := [fault for fault in plan if options.only in (None, fault.__name__)]):
        sys.exit(f"--only takes one of {', '.join(names)}.")

    hits, cut_short = [], []
    try:
        play(scene, plan, hits)
    except Exception as error:  # the counts of a long run are worth having all the same
        if not isinstance(error, OutOfTime):
            traceback.print_exc()
        cut_short.append(repr(error))
        connection.close()
        scene.calm_down()
        scene.ends = time.monotonic() + GRACE
        with suppress(OutOfTime):
            finish(scene)
    scene.tell("counting")
    return report(scene, options, hits, cut_short)


def play(scene, plan, hits):
    """Each fault has its share of the deals, which come in during it and after it."""
    workload = scene.workload
    for number, fault in enumerate(plan, start=1):
        scene.wait("the processes to start", scene.crew.is_up)
        scene.tell(f"{number}/{len(plan)} {fault.__name__}")
        scene.deals_allowed = workload.size * number // len(plan)
        hits.append((fault.__name__, fault(scene)))
        scene.wait("room for more deals", lambda: workload.deals_made >= scene.deals_allowed)
    finish(scene)


def finish(scene):
    # The first is cheap. The second also sees a job that goes back to the queue meanwhile.
    still_open = Job.across_companies.filter(status__in=["queued", "running"])
    scene.wait("the last jobs to end", lambda: not (scene.backlog or still_open.exists()))
    scene.wait("the processes to start", scene.crew.is_up)
