"""How soon a due job starts, and how many webhooks one process delivers.

python -m benchmarks.calls [--postgres]
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import trustme
from django.conf import settings
from django.utils import timezone

from benchmarks.stage import installation, running, verdict
from tests.servers.programs import wait_until
from tests.servers.receiver import Receiver
from tests.servers.redis import RedisServer

ENDPOINTS, CALLS_EACH, ANSWER_SECONDS = 6, 200, 0.1
TARGET = 0.7  # of the bare calls' rate


class SlowReceiver(Receiver):
    def next_step(self):
        time.sleep(ANSWER_SECONDS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="also measures rq workers")
    parser.add_argument("--samples", type=int, default=20, help="of the start delay")
    options = parser.parse_args()
    postgres = options.postgres
    with installation(postgres=postgres), ExitStack() as stack:
        from tests.firm import Firm
        from tests.servers.fixtures import Network

        authority = trustme.CA()
        settings.CA_BUNDLE = stack.enter_context(tempfile.NamedTemporaryFile()).name
        authority.cert_pem.write_to_path(settings.CA_BUNDLE)
        network = Network(authority, settings, stack)
        receivers = [network.start(SlowReceiver(authority)) for _ in range(ENDPOINTS)]
        firm = Firm("bench")
        endpoints = [network.endpoint(firm, receiver) for receiver in receivers]
        for endpoint in endpoints:
            firm.rule(action="webhook", delay="now", params={"endpoint_id": endpoint.pk})
        firm.rule(stage=firm.won)
        firm.rule(stage=firm.won, action="webhook", params={"endpoint_id": endpoints[0].pk})

        ceiling = bare_calls_a_second(endpoints)
        print(f"The same calls with no engine and no database: {ceiling:.0f} a second")
        ways = {"serve": [("serve", "--port", "0")]}
        environment = network.environment
        if postgres:
            ways["rq worker"] = [("rqworker",), ("rqcron",)]
            environment["REDIS_URL"] = stack.enter_context(RedisServer()).url
        for way, commands in ways.items():
            with ExitStack() as processes:
                caller, *_ = [processes.enter_context(running(*c, **environment)) for c in commands]
                start_delays(firm, samples=1)  # waits for the processes to come up
                delays = start_delays(firm, options.samples)
                before = processor_seconds(caller)
                rate = calls_a_second(firm, receivers)
                cost = (processor_seconds(caller) - before) / (ENDPOINTS * CALLS_EACH)
            print(
                f"{way}: {rate:.0f} webhooks a second ({rate / ceiling:.0%} of that)",
                verdict(rate / ceiling >= TARGET, f"{TARGET:.0%}"),
                f"{1000 * cost:.1f} ms of the process's processor time each;",
                f"a due job starts after {statistics.median(delays):.2f} s (median),",
                f"{max(delays):.2f} s (most)",
            )


def bare_calls_a_second(endpoints):
    from firmspace.outbound.health import CONCURRENT_CALLS
    from firmspace.webhooks.delivery import deliver

    def call_often(endpoint):
        for number in range(CALLS_EACH // CONCURRENT_CALLS):
            deliver(endpoint, f"bare_{number}", {})

    began = time.monotonic()
    with ThreadPoolExecutor(ENDPOINTS * CONCURRENT_CALLS) as pool:
        list(pool.map(call_often, endpoints * CONCURRENT_CALLS))
    return ENDPOINTS * CALLS_EACH / (time.monotonic() - began)


def processor_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def start_delays(firm, samples):
    """Seconds from due to started, for a task and a webhook that fall due at random moments."""
    from rules.models import Job

    deal_ids = [deal.pk for deal in firm.deals(samples, firm.won)]
    jobs = firm.all(Job).filter(deal_id__in=deal_ids)
    for number, deal_id in enumerate(deal_ids):
        due = timezone.now() + timedelta(seconds=1 + (number + random.random()) / 2)
        jobs.filter(deal_id=deal_id).update(due_at=due, run_at=due)
    wait_until(lambda: time.sleep(0.5) or not jobs.exclude(status="succeeded").exists())
    times = jobs.values_list("due_at", "tries__started_at")
    return [(started - due).total_seconds() for due, started in times]


def calls_a_second(firm, receivers):
    """From the first call's claim to the last one's recorded success."""
    from rules.models import Attempt

    for receiver in receivers:
        receiver.received.clear()
    deal_ids = [deal.pk for deal in firm.deals(CALLS_EACH, firm.offer)]
    wait_until(lambda: all(len(r.received) >= CALLS_EACH for r in receivers), 300)
    done = firm.all(Attempt).filter(job__deal_id__in=deal_ids, outcome="succeeded")
    wait_until(lambda: done.count() == ENDPOINTS * CALLS_EACH)
    for receiver in receivers:
        assert len({call.id for call in receiver.accepted}) == len(receiver.received) == CALLS_EACH
    started, ended = zip(*done.values_list("started_at", "ended_at"), strict=True)
    return len(started) / (max(ended) - min(started)).total_seconds()


if __name__ == "__main__":
    main()
