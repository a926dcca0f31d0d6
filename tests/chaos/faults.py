"""What goes wrong. Each fault returns figures that prove that it hit work; none may be zero.

A fault waits until there is something to hit rather than count on timing, so a slow machine
makes the run longer, and no weaker.
"""

import time
from collections import Counter
from itertools import cycle

from django.db import connection, transaction
from django.utils import timezone
from rq import Queue

from firmspace.crm.models import Task
from firmspace.mail.models.grant import Grant
from firmspace.outbound.models import Dependency
from firmspace.runtime.workers.wakeups import LOCAL, OUTSIDE
from rules.models import Attempt, Job
from tests.chaos.crew import COMMANDS, NO_DATABASE, STAYING, WORKERS
from tests.chaos.inside import BATCH, REFRESH
from tests.chaos.receivers import HANG
from tests.servers.scripted import DROP


def receivers_misbehave(scene):
    """Each in every way that it knows. They also do so at random, all through the run."""
    due = [(receiver, step) for receiver in scene.receivers for step in receiver.troubles]
    before = {(receiver, step): receiver.done[step] for receiver, step in due}
    scene.random.shuffle(due)
    for receiver, step in due:
        receiver.script(step)

    def done(*steps):
        return [r.done[step] - before[r, step] for r, step in due if not steps or step in steps]

    scene.work("every misbehaviour to meet a call", lambda: all(done()))
    under_way = _unanswered().values_list("pk", flat=True)
    unanswered = Attempt.across_companies.filter(pk__in=list(under_way), ended_at=None)
    # Only further jobs make a worker look at a lane in which another's call hangs.
    scene.work("callers to give up on the calls that hang", lambda: not unanswered.exists())
    return {
        "calls left hanging": sum(done(HANG)),
        "dropped": sum(done(DROP)),
        "answered 5xx": sum(done(500, 503, 554)),
    }


def _unanswered():
    leased = Job.across_companies.filter(lease_until__isnull=False).values_list("pk", flat=True)
    return Attempt.across_companies.filter(job__in=list(leased), ended_at=None)


def receiver_is_down(scene):
    receiver = scene.random.choice(scene.receivers)
    before, receiver.default = receiver.done[receiver.busy], receiver.busy
    ailing = Dependency.across_companies.exclude(state="up").exclude(kind="crmconnection")

    def turned_away():
        return receiver.done[receiver.busy] - before

    tripped = scene.work("a breaker to trip", lambda: turned_away() >= 5 and ailing.count())
    receiver.default = None
    return {"calls turned away": turned_away(), "breakers tripped": tripped}


def crm_misbehaves(scene):
    """It stores three writes without saying so, and then refuses the token for a while."""
    crm, before = scene.crm, scene.crm.answers_lost
    crm.answers_to_lose = before + 3
    scene.work("the CRM to lose answers", lambda: crm.answers_lost >= crm.answers_to_lose)
    crm.revoke()
    locked = Dependency.across_companies.filter(kind="crmconnection", state="locked")
    noticed = scene.work("the token to be refused", locked.count)
    crm.restore()
    return {"answers lost": crm.answers_lost - before, "tokens refused": noticed}


def redis_is_emptied(scene):
    def hints_lost():
        return _hints(scene) and _hints(scene, and_flush=True)

    with scene.calls_in_the_air() as calls:
        return {"hints lost": scene.watch("a hint", hints_lost, 0.002), "calls in the air": calls}


def _hints(scene, *, and_flush=False):
    """How many wait or are being worked on. A flush comes in the same instant."""
    pipeline = scene.redis.client.pipeline()
    for name in (LOCAL, OUTSIDE):
        queue = Queue(name, scene.redis.client)
        pipeline.llen(queue.key).zcard(queue.started_job_registry.key)
    if and_flush:
        pipeline.flushall()
    return sum(pipeline.execute()[:4])


def redis_is_stopped(scene):
    rqcron = scene.crew.running["rqcron"]
    complaints = rqcron.said("Redis is away")
    with scene.calls_in_the_air() as calls:
        scene.watch("a hint", lambda: _hints(scene), 0.002)
        scene.redis.stop()
        companies = scene.workload.companies
        ended = Job.across_companies.filter(company__in=companies, ended_at__gt=timezone.now())
    scene.wait("rq to miss Redis", lambda: rqcron.said("Redis is away") > complaints)
    meanwhile = scene.work("jobs to end without Redis", ended.count)
    scene.redis.start()
    return {"calls in the air": calls, "jobs ended meanwhile": meanwhile}


def postgres_restarts(scene):
    """Without a goodbye, while a batch is about to commit."""
    with connection.cursor() as cursor:
        cursor.execute("CHECKPOINT")  # so that it recovers seconds of work, and not minutes
    with scene.calls_in_the_air() as calls:
        scene.catch_a_batch()
        said = _complaints(scene)
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(backend_xid) FROM pg_stat_activity")
            (writing,) = cursor.fetchone()
        connection.close()
        scene.postgres.stop()
        BATCH.clear()
    try:
        return {"commits cut off": writing, "calls in the air": calls} | _noticed(scene, said)
    finally:
        scene.postgres.start()


def disk_is_full(scene):
    """It fills while a batch is about to commit."""
    with scene.calls_in_the_air() as calls:
        scene.catch_a_batch()
        tasks, said = Task.across_companies.count(), _complaints(scene)
        scene.crew.fill_disk(True)
        BATCH.clear()
    try:
        with transaction.atomic():  # begins once the batch has let go of the write lock
            is_cut_off = Task.across_companies.count() == tasks
        return {"commits cut off": is_cut_off, "calls in the air": calls} | _noticed(scene, said)
    finally:
        scene.crew.fill_disk(False)


def _complaints(scene):
    return Counter({name: scene.crew.running[name].said(NO_DATABASE) for name in STAYING})


def _noticed(scene, before):
    """Wait until every worker has run into the trouble, and has said what it is."""
    scene.watch("each worker to notice", lambda: len(_complaints(scene) - before) == len(STAYING))
    # Cron's own sweep may be waiting to record a call.
    sweep = scene.crew.start("cron")
    scene.watch("a sweep to end", lambda: sweep.ended_at)
    errors = (_complaints(scene) - before).total()
    return {"errors logged": errors, "sweeps refused": sweep.was_refused}


def killed_in_a_call(scene):
    """Each worker stays down until all have had their turn.

    So each also shows that it still takes jobs after the faults before, and with no other's help.
    """
    crew, receivers, cut_off = scene.crew, cycle(scene.receivers), Counter()

    def calls_by_pid():
        workers = _unanswered().exclude(sent_at=None).values_list("worker", flat=True)
        return Counter(int(worker.rpartition(":")[2]) for worker in workers)

    def caller():
        return held and next(filter(crew.name_of, calls_by_pid()), None)

    while left := [name for name in WORKERS if not cut_off[name]]:
        with next(receivers).holding() as held:
            name = crew.name_of(pid := scene.work(f"a call by {' or '.join(left)}", caller))
            if crew.kill(name) and (calls := calls_by_pid()[pid]):
                cut_off[name] = calls
                crew.kept_down.add(name)
    crew.kept_down.clear()
    return {"kills": len(cut_off)} | {f"calls of {name}": cut_off[name] for name in WORKERS}


def killed_in_a_batch(scene):
    """After it has written its tasks, and before it commits."""
    killed = scene.crew.kill(scene.crew.name_of(scene.catch_a_batch()))
    BATCH.clear()
    return {"kills": killed}


def killed_in_a_refresh(scene):
    """After the provider has replaced the refresh token, and before the new one is stored."""
    provider, before = scene.provider, scene.provider.replaced_ones_used
    REFRESH.set()
    provider.end_access_tokens()  # all senders need a new one at once
    killed = scene.crew.kill(scene.crew.name_of(scene.work("a refresh", REFRESH.caught)))
    REFRESH.clear()
    leases = Grant.across_companies.exclude(leased_until=None).values_list("leased_until")
    left_behind = leases.filter(leased_until__in=[until for (until,) in leases])

    def taken_over():
        return not left_behind.exists() and provider.replaced_ones_used - before

    return {"kills": killed, "old tokens used again": scene.work("its lease to end", taken_over)}


def killed_at_random(scene):
    """For the moments that nobody thought of."""
    name, pause = scene.random.choice(list(COMMANDS)), scene.random.random()
    with scene.calls_in_the_air():
        jobs = scene.workload.open_jobs()
    time.sleep(pause)
    killed = scene.wait(f"{name} to run", lambda: scene.crew.kill(name))
    return {"kills": killed, "jobs open just before": jobs}


def one_round(scene):
    """The kills come last, so that it is the same processes that must get over all the rest."""
    database = postgres_restarts if scene.postgres else disk_is_full
    faults = [receivers_misbehave, receiver_is_down, redis_is_emptied, redis_is_stopped, database]
    faults.append(crm_misbehaves)
    scene.random.shuffle(faults)
    return [*faults, killed_in_a_call, killed_in_a_refresh, killed_in_a_batch, killed_at_random]
