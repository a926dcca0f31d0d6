"""The same job under four job libraries. Each function queues the work and returns its worker.

None keeps results, attempts or a record of changes, and none forks: their best ordinary settings.
"""

import asyncio
import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import cache

import procrastinate
import psycopg
import uvloop
from django.db import connection, transaction
from django.utils import timezone
from huey import RedisHuey
from jinja2.sandbox import SandboxedEnvironment
from pgqueuer import PsycopgDriver, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode
from redis import Redis
from rq import Queue, SimpleWorker

from firmspace.crm.models import Deal, Task
from journal import writer
from journal.models import Line
from rules.models import Rule

compiled = cache(SandboxedEnvironment().from_string)


@transaction.atomic
def follow_up(rule_id, deal_id, data):
    rule, deal = Rule.across_companies.get(pk=rule_id), Deal.across_companies.get(pk=deal_id)
    line = Line(company_id=rule.company_id, at=timezone.now(), rule_id=rule_id, rule_name=rule.name)
    if deal.stage_id == rule.stage_id:
        title = compiled(rule.message).render(data)
        Task.across_companies.create(company_id=rule.company_id, deal=deal, title=title)
        line.status, line.message = "ok", f"Created the task “{title}”."
    else:
        line.status, line.message = "skipped", "The deal has left this stage."
    writer.write([line])


def under_huey(workload, redis_url):
    huey = RedisHuey(url=redis_url, results=False, blocking=False)
    task = huey.task()(follow_up)
    for arguments in workload.arguments():
        task(*arguments)

    def work():  # its consumer's loop, without the wait for more
        while message := huey.dequeue():
            huey.execute(message)

    return work


def under_rq(workload, redis_url):
    queue = Queue("peer", connection=Redis.from_url(redis_url))
    queue.enqueue_many(
        [Queue.prepare_data(follow_up, a, result_ttl=0) for a in workload.arguments()]
    )
    worker = SimpleWorker([queue], connection=queue.connection)
    return lambda: worker.work(burst=True, logging_level="WARNING")


def under_pgqueuer(workload, redis_url, threads):
    """On uvloop, as its own command runs it, and with batches as large as the engine's."""
    payloads = [json.dumps(arguments).encode() for arguments in workload.arguments()]
    is_installed = "pgqueuer" in connection.introspection.table_names()

    async def connected(then):
        url = os.environ["DATABASE_URL"]
        async with await psycopg.AsyncConnection.connect(url, autocommit=True) as own:
            await then(Queries(PsycopgDriver(own)))

    async def enqueue(queries):
        if not is_installed:
            await queries.install()
        await queries.enqueue(["follow_up"] * len(payloads), payloads, [0] * len(payloads))

    async def work(queries):
        manager = QueueManager(queries)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))

        @manager.entrypoint("follow_up")
        async def in_a_thread(job):  # it takes no blocking function
            await asyncio.to_thread(follow_up, *json.loads(job.payload))

        await manager.run(timedelta(seconds=0.01), batch_size=250, mode=QueueExecutionMode.drain)

    uvloop.run(connected(enqueue))
    return lambda: uvloop.run(connected(work))


def under_procrastinate(workload, redis_url):
    logging.getLogger("procrastinate").setLevel(logging.ERROR)
    connector = procrastinate.PsycopgConnector(conninfo=os.environ["DATABASE_URL"])
    app = procrastinate.App(connector=connector)
    task = app.task(name="follow_up")(follow_up)
    with app.open():
        if "procrastinate_jobs" not in connection.introspection.table_names():
            app.schema_manager.apply_schema()
        names = ("rule_id", "deal_id", "data")
        task.batch_defer(*(dict(zip(names, a, strict=True)) for a in workload.arguments()))
    return lambda: app.run_worker(wait=False, delete_jobs="always", listen_notify=False)
