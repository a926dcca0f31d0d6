"""On SQLite, how long 8 people's saves take beside an import and a backlog, against idle.

python -m benchmarks.crowd [--seconds N] [--rows N] [--jobs N]
"""

import argparse
import json
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import chain
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlsplit

from django.core.files import File
from django.utils import timezone

from benchmarks.importing import deal_rows, save
from benchmarks.stage import installation, running, verdict
from tests.servers.product import Served
from tests.servers.programs import wait_until

PEOPLE, RULES, TARGET = 8, 10, 3
# How long each person waits between two saves, on average.
HABITS = {"without a pause": 0, "twice a second": 0.5}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="of each measurement")
    parser.add_argument("--rows", type=int, default=20_000, help="of each import")
    parser.add_argument("--jobs", type=int, default=30_000, help="of the backlog")
    options = parser.parse_args()
    with installation(postgres=False), tempfile.TemporaryDirectory() as folder:
        office = Office(options.jobs)
        with Served(os.environ, "serve", "--port", "0") as served:
            host, idle = urlsplit(served.url).netloc, {}
            office.work(host, 1, 0)  # warms the server
            for habit, pause in HABITS.items():
                times = office.work(host, options.seconds, pause)
                idle[habit] = percentile_95(times)
                print(row("idle", habit, times, options.seconds), flush=True)
            for way in by_command, by_upload:
                save(path := Path(folder, "deals.csv"), rows(options.rows, way.__name__))
                with office.busy(way(office.firm, path), options.rows):
                    for habit in HABITS:
                        report(office, host, way, habit, idle[habit], options.seconds)


def rows(count, series):
    return (cells[:-1] for cells in deal_rows(count, 1, series))  # they have no contacts


def report(office, host, way, habit, idle, seconds):
    before, began = office.progress(), time.monotonic()
    times = office.work(host, seconds, HABITS[habit])
    took, ratio = time.monotonic() - began, percentile_95(times) / idle
    imported, drained = (now - then for now, then in zip(office.progress(), before, strict=True))
    print(
        row(f"import {way.__name__.replace('_', ' ')}", habit, times, took),
        f"{ratio:.1f} times idle, beside {imported / took:.0f} rows and",
        f"{drained / took:.0f} jobs a second",
        verdict(ratio <= TARGET and imported and drained, f"at most {TARGET}, and both go on"),
        flush=True,
    )


def row(case, habit, times, seconds):
    return (
        f"{case:<18}{habit:<16}{len(times) / seconds:3.0f} saves a second,"
        f" longest {max(times) * 1000:4.0f} ms, 95% within {percentile_95(times) * 1000:4.0f} ms"
    )


def percentile_95(times):
    return quantiles(times, n=20, method="inclusive")[-1]


def by_command(firm, path):
    return running("import_crm", str(path), "--company", firm.company.slug, TQDM_DISABLE="1")


@contextmanager
def by_upload(firm, path):
    """As if it had been confirmed on its page. A thread of `serve` takes it up."""
    from firmspace.crm.importing import uploads

    with path.open("rb") as file:
        upload = uploads.receive(firm.actor, File(file, path.name))
    upload.state = upload.State.IMPORTING
    upload.save()
    yield
    uploads.discard(upload)


class Office:
    """One company. Each save moves a deal into the stage of a delayed rule, or out of it."""

    def __init__(self, jobs):
        from firmspace.companies import tokens
        from firmspace.crm.models import Deal, Task
        from firmspace.runtime.daily.schedule import day_due
        from firmspace.runtime.models import DailyRun
        from rules.models import Job
        from tests.firm import Firm

        self.firm = firm = Firm("bench")
        DailyRun.objects.create(company=firm.company, day=day_due(firm.company, timezone.now()))
        firm.rule()
        for _ in range(RULES):
            firm.rule(stage=firm.negotiation)
        firm.deals(jobs // RULES, firm.negotiation)
        self.deals, self.tasks = firm.all(Deal), firm.all(Task)
        self.saved = firm.all(Job).filter(rule__stage=firm.offer)
        self.backlog = firm.all(Job).filter(rule__stage=firm.negotiation, status="queued")
        self.people = [
            (tokens.issue(firm.company, firm.member(f"p{deal.pk}"), "bench", ["crm:write"]), deal)
            for deal in firm.deals(PEOPLE)
        ]

    def progress(self):
        return self.deals.count(), self.tasks.count()

    @contextmanager
    def busy(self, importing, rows):
        """From the first row written. Neither the import nor the backlog may run out."""
        before, later = self.deals.count(), self.backlog.first().run_at
        with importing:
            wait_until(lambda: self.deals.count() > before, 60)
            self.backlog.update(run_at=timezone.now())
            yield
            assert self.deals.count() < before + rows, "the import has ended: raise --rows"
        assert self.backlog.update(run_at=later), "the backlog has ended: raise --jobs"

    def work(self, host, seconds, pause):
        """How long each save took."""
        before, until = self.saved.count(), time.monotonic() + seconds
        with ThreadPoolExecutor(PEOPLE) as pool:
            each = pool.map(lambda person: self._saves(host, *person, until, pause), self.people)
            times = list(chain.from_iterable(each))
        assert 2 * (self.saved.count() - before) == len(times)
        return times

    def _saves(self, host, token, deal, until, pause):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        times, chance = [], random.Random(deal.pk)
        with closing(HTTPConnection(host)) as connection:
            while time.monotonic() < until:
                for stage in self.firm.offer, self.firm.lead:
                    time.sleep(chance.uniform(0, 2 * pause))
                    began, body = time.perf_counter(), json.dumps({"stage_id": stage.pk})
                    connection.request("PATCH", f"/api/v1/deals/{deal.pk}", body, headers)
                    reply = connection.getresponse()
                    text = reply.read()
                    assert reply.status == 200, text
                    times.append(time.perf_counter() - began)
        return times


if __name__ == "__main__":
    main()
