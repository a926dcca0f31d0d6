"""`manage.py` for the processes of a chaos run. These are the only ways in which they differ."""

import os
import resource
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings

from firmspace.__main__ import main
from firmspace.connectors.interface import Connector
from firmspace.mail import smtp
from firmspace.mail.oauth import client, tokens
from firmspace.outbound import health, https
from firmspace.runtime import ticker
from rules.actions import LOCAL
from rules.engine.executors import lane_turn, lane_worker
from rules.engine.queue import transitions
from rules.engine.queue.lanes import Lane
from rules.models import Job

CALL_SECONDS = 5  # instead of 15 and 30
LEASE_SECONDS = 3  # instead of 300; a call that hangs outlasts it, unless it is renewed
OVERLAP = timedelta(seconds=10)  # instead of two minutes, in which a CRM must list a change
REFRESH_SECONDS = 2  # instead of 15, for a call to the OAuth server
TOKEN_MARGIN = timedelta(seconds=1)  # instead of two minutes, by which a refresh is early


class Tripwire:
    """Once it is set, the next thread to cross it stands still until it is cleared."""

    def __init__(self, name):
        self.folder, self.name = Path(settings.DATA_DIR), f"tripwire-{name}"

    def lay_after(self, owner, function_name):
        function = getattr(owner, function_name)

        def call_and_cross(*arguments):
            result = function(*arguments)
            self.cross()
            return result

        setattr(owner, function_name, call_and_cross)

    def set(self):
        (self.folder / self.name).touch()

    def cross(self):
        caught = self.folder / f"{self.name}.{os.getpid()}"
        with suppress(FileNotFoundError):
            (self.folder / self.name).rename(caught)
        while caught.exists():
            time.sleep(0.02)

    def caught(self):
        """The id of the process that stands still, if any."""
        return next((int(path.suffix[1:]) for path in self.folder.glob(f"{self.name}.*")), None)

    def clear(self):
        for path in self.folder.glob(f"{self.name}*"):
            path.unlink(missing_ok=True)


BATCH = Tripwire("batch")  # the tasks are written, and not committed
REFRESH = Tripwire("refresh")  # the provider has issued new tokens, and they are not stored


def shorten_times():
    https.CALL_SECONDS = smtp.CALL_SECONDS = CALL_SECONDS
    Connector.overlap = OVERLAP
    client.CALL_SECONDS, tokens.MARGIN = REFRESH_SECONDS, TOKEN_MARGIN
    tokens.LEASE, tokens.PATIENCE = timedelta(seconds=2 * REFRESH_SECONDS), 3 * REFRESH_SECONDS
    ticker.PAUSE_AFTER_A_FAULT = ticker.PAUSE


def remove_the_claims_condition():
    """A job need not be queued any more to be claimed.

    The condition has to go in two places. The SELECT before the claim's UPDATE has it too, and
    holds a lock until the commit, so either alone would still prevent every duplicate.
    """
    claim = transitions.claim

    def select_also_the_running(lane, now, *, urgent=None):
        rules = [rule for rule in lane.rules if urgent in (None, rule.urgent)]
        jobs = Job.across_companies.filter(rule__in=rules, run_at__lte=now)
        return jobs.filter(status__in=["queued", "running"]).order_by("run_at", "pk")

    def update_whatever_the_status(jobs, *arguments, **lease):
        rows = Job.across_companies.filter(pk__in=[job.pk for job in jobs])
        rows.update(status="queued", token="", sending=False)
        return claim(jobs, *arguments, **lease)

    Lane.due, transitions.claim = select_also_the_running, update_whatever_the_status


def limit_files(pid, is_full):
    """On a full disk, the kernel refuses the process every write to a file."""
    ceiling = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0 if is_full else ceiling, ceiling))


def manage(arguments, output, options, disk_is_full):
    if disk_is_full:
        limit_files(os.getpid(), is_full=True)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output.fileno(), stream.fileno())
    BATCH.lay_after(type(LOCAL["create_task"]), "apply")
    REFRESH.lay_after(client, "refresh")
    shorten_times()
    if options.at_once:
        for module in (health, lane_turn, lane_worker):
            module.CONCURRENT_CALLS = options.at_once
    if options.sabotage:
        remove_the_claims_condition()
    sys.argv = ["firmspace", *arguments]
    main()
