from argparse import ArgumentParser
from functools import partial
from math import inf
from time import monotonic
from typing import Any

from django.core.management import CommandError

from firmspace.monitoring import heartbeats
from firmspace.runtime.crm_sync import with_syncs
from firmspace.runtime.mail_reading import with_readings
from firmspace.runtime.periodic import PeriodicTasks
from firmspace.site.management.base import FirmspaceCommand, Report, company_named, sigterm_as_exit
from rules.engine.queue.backlog import remaining
from rules.engine.sweep import drain, sweep

ALWAYS_SHOWN = ("claimed", "succeeded", "skipped", "cancelled", "failed")
MOST_SECONDS = 86_400


class Command(FirmspaceCommand):
    help = "Run the jobs that are due, up to 25 of each company."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--company", metavar="SLUG", help="only this company's jobs")
        parser.add_argument("--drain", action="store_true", help="repeat until nothing is due")
        parser.add_argument(
            "--seconds", type=int, metavar="N", help="with --drain: stop after about so long"
        )

    def run(self, **options: Any) -> Report:
        company = None if options["company"] is None else company_named(options["company"])
        seconds = options["seconds"]
        if seconds is not None and not (options["drain"] and 1 <= seconds <= MOST_SECONDS):
            raise CommandError(f"--seconds needs --drain, and a number from 1 to {MOST_SECONDS}.")
        until = monotonic() + (seconds or inf)
        run_jobs = partial(drain, company, until) if options["drain"] else partial(sweep, company)
        with sigterm_as_exit():
            tally = with_syncs(partial(with_readings, run_jobs, company, until), company)
        heartbeats.beat(heartbeats.SWEEP)
        PeriodicTasks().run_due(company)
        counts = dict.fromkeys(ALWAYS_SHOWN, 0) | dict(tally)
        if left := remaining(company):
            counts["remaining"] = left
        return Report(", ".join(f"{count} {name}" for name, count in counts.items()), counts)
