"""Everything that takes part in a run, and the ways to wait for it."""

import random
import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import trustme
from django.conf import settings
from django.db import transaction

from tests.chaos.connection import UnrulyCrm
from tests.chaos.crew import Crew
from tests.chaos.inside import BATCH, LEASE_SECONDS, REFRESH
from tests.chaos.receivers import Deduplicating, Mailer, Plain, TokenMailer
from tests.chaos.sign_in import UnrulyProvider
from tests.chaos.workload import OAUTH_MAIL, UNLISTED, Workload
from tests.servers.fixtures import Network
from tests.servers.redis import RedisServer

DEALS_AT_ONCE = 20  # for each company, whenever fewer jobs are open than so many deals make
PROGRESS_SECONDS = 30


class OutOfTime(Exception):
    pass


class Scene:
    def __init__(self, options, postgres, stack):
        self.began, self.ends = options.began, options.began + 60 * options.minutes
        self.random, self.postgres = random.Random(options.seed), postgres
        self.redis = stack.enter_context(RedisServer())
        self.deals_allowed = 0  # so many are added as the backlog has room for them
        self.backlog, self.told_at = 0, self.began

        authority, seed = trustme.CA(), self.random.random
        settings.CA_BUNDLE = str(settings.DATA_DIR / "ca.pem")
        authority.cert_pem.write_to_path(settings.CA_BUNDLE)
        network = Network(authority, settings, stack)
        self.provider = stack.enter_context(UnrulyProvider(seed(), authority))
        self.books = {
            "e-mail": Mailer(seed(), authority),
            OAUTH_MAIL: TokenMailer(seed(), authority, self.provider),
            "plain webhook": Plain(seed(), authority),
            "de-duplicated webhook": Deduplicating(seed(), authority),
        }
        self.receivers = [network.start(receiver) for receiver in self.books.values()]
        self.crm = network.start(UnrulyCrm(authority, seed()))

        env = {
            **network.environment,
            **self.provider.environment,
            "REDIS_URL": self.redis.url,
            "FIRMSPACE_LEASE_SECONDS": str(LEASE_SECONDS),
        }
        self.crew = Crew(env, self.redis, options)
        self.workload = Workload(
            options, random.Random(seed()), network, self.books, self.provider, self.crm
        )
        stack.enter_context(self.crew)

    @property
    def duration(self):
        return timedelta(seconds=round(time.monotonic() - self.began))

    def tell(self, doing):
        """A line of progress. It reads no database."""
        workload, self.told_at = self.workload, time.monotonic()
        jobs = workload.deals_made * workload.jobs_a_deal
        calls = sum(len(receiver.calls) for receiver in self.receivers)
        print(
            f"{self.duration} {workload.deals_made / workload.size:4.0%}: "
            f"{jobs:,} jobs of rules made, {self.backlog:,} open, {calls:,} called out, "
            f"{self.provider.rotations:,} refreshes; {doing}",
            file=sys.stderr,
        )

    def watch(self, what, condition, pause=0.05):
        """Wait without writing to the database, which may be away or locked."""
        while True:
            self.crew.tend()
            if result := condition():
                return result
            if time.monotonic() > self.ends:
                raise OutOfTime(f"waited for {what}")
            if time.monotonic() > self.told_at + PROGRESS_SECONDS:
                self.tell(f"waiting for {what}")
            time.sleep(pause)

    def wait(self, what, condition):
        """Wait while the product's time flies, and the deals that are allowed come in."""

        def is_met():
            self.workload.hurry()
            self.workload.answer_late()
            self._feed()
            return condition()

        return self.watch(what, is_met, pause=0.15 if self.backlog < 1000 else 0.5)

    def work(self, what, condition):
        """As `wait`, with further deals whenever the jobs run out."""

        def is_met():
            if not (result := condition()) and not self._has_work():
                self.workload.add_deals(len(self.workload.samples))
            return result

        return self.wait(what, is_met)

    def _has_work(self):
        """Those that wait for the CRM are no use to most faults, and can take ten seconds."""
        return self.workload.queued.exclude(code=UNLISTED).count()

    def _feed(self):
        workload, at_once = self.workload, DEALS_AT_ONCE * len(self.workload.samples)
        self.backlog = workload.open_jobs()
        if self.backlog < at_once * workload.jobs_a_deal:
            left = max(0, self.deals_allowed - workload.deals_made)
            workload.add_deals(min(left, at_once))

    def calm_down(self):
        """Ends whatever a fault that was cut short has left behind."""
        BATCH.clear()
        REFRESH.clear()
        self.deals_allowed = 0
        self.crew.kept_down.clear()
        self.crm.restore()
        for receiver in self.receivers:
            receiver.default = None
        if self.redis.process.poll() is not None:
            self.redis.start()

    @contextmanager
    def calls_in_the_air(self):
        """Yields how many calls have arrived. They are answered on leaving the block."""
        with ExitStack() as stack:
            held = [stack.enter_context(receiver.holding()) for receiver in self.receivers]
            self.work("a call to each receiver", lambda: all(held))
            yield sum(map(len, held))

    def catch_a_batch(self):
        """Returns the process that has written tasks, and commits once the tripwire is cleared."""
        # The caught batch holds locks that a save needs, so it must not get there before us.
        with transaction.atomic():
            self.workload.add_a_deal_that_stays()
            BATCH.set()
        return self.watch("a batch to write its tasks", BATCH.caught)
