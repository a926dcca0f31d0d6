"""Real rq workers on a real Redis."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
import requests
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from firmspace.companies.models import User
from firmspace.core.actor import Actor
from firmspace.crm.models import Stage
from firmspace.crm.services import deals
from rules.models import Job
from tests.crash.children import environment
from tests.rules.outside import hook_rule, offers
from tests.servers.product import MANAGE, Served, cause, manage
from tests.servers.programs import free_port, wait_until
from tests.servers.redis import RedisServer

pytestmark = pytest.mark.postgres


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


@pytest.fixture
def start(transactional_db, redis, network):
    def started(*arguments):
        env = environment(REDIS_URL=redis.url, FIRMSPACE_LEASE_SECONDS="5", **network.environment)
        process = stack.enter_context(subprocess.Popen([*MANAGE, *arguments], env=env))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield started


def test_each_queue_can_have_its_own_worker(firm, endpoint, receiver, start):
    hook_rule(firm, endpoint)
    firm.rule(delay="1m")
    offers(firm, "a")
    firm.all(Job).update(run_at=timezone.now())

    start("rqcron")
    start("rqworker", "local")
    assert wait_until(firm.tasks) == ["Follow up on a"]
    assert receiver.messages() == []

    start("rqworker", "outside")
    wait_until(lambda: firm.jobs() == ["succeeded", "succeeded"])
    assert receiver.messages() == ["a"]


def test_a_worker_finishes_its_call_on_sigterm(firm, endpoint, receiver, start):
    hook_rule(firm, endpoint)
    offers(firm, "a")
    hang = receiver.hang()
    start("rqcron")
    worker = start("rqworker")
    hang.wait()

    worker.terminate()
    hang.release()

    assert worker.wait(60) == 0
    assert (receiver.messages(), firm.jobs()) == (["a"], ["succeeded"])


@pytest.mark.parametrize("is_stopped", [True, False], ids=["stopped", "emptied"])
def test_a_worker_outlives_losing_its_hint(firm, redis, start, children, tmp_path, is_stopped):
    firm.rule(delay="1m")
    firm.deal("Roof", firm.offer)
    start("rqcron")
    log = tmp_path / "log"
    worker = children.start(
        work_and_log_to,
        log,
        env={"REDIS_URL": redis.url},
        pause_after="firmspace.runtime.workers.wakeups.tick",
    )
    worker.wait_until_paused()
    (redis.stop if is_stopped else redis.client.flushall)()
    worker.resume()
    wait_until(lambda: "No job is lost" in log.read_text())

    firm.all(Job).update(run_at=timezone.now())
    if is_stopped:
        redis.start()
    assert wait_until(firm.tasks) == ["Follow up on Roof"]
    assert "site-packages" not in log.read_text()  # as in a traceback


def work_and_log_to(path):
    with path.open("w") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    call_command("rqworker")


def test_without_redis_saves_and_cron_go_on(firm, endpoint, receiver, redis, network):
    env = environment(REDIS_URL=redis.url, **network.environment)
    hook_rule(firm, endpoint)
    save = "from tests.crash.test_workers import save_a_deal; save_a_deal()"
    connections = redis.client.info("stats")["total_connections_received"]
    assert manage(env, "shell", "-c", save).returncode == 0
    assert redis.client.info("stats")["total_connections_received"] == connections

    redis.stop()
    assert manage(env, "sweep").returncode == 0
    assert receiver.messages() == ["Roof"]


def save_a_deal():
    offer = Stage.across_companies.get(name="Offer")
    deals.create(Actor(offer.company), title="Roof", stage=offer)


def test_the_dashboard_is_for_superusers_only(firm, redis, settings):
    settings.SECRET_KEY = "shared with the server"
    env = environment(REDIS_URL=redis.url, FIRMSPACE_SECRET_KEY=settings.SECRET_KEY)

    def status(user, path):
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        headers = {"Cookie": "sessionid=" + client.cookies["sessionid"].value}
        return requests.get(server.url + path, headers=headers, allow_redirects=False).status_code

    operator = User.objects.create_superuser("operator@example.org", "unused")
    with Served(env, "serve", "--port", "0") as server:
        for path in ("/django-rq/", "/django-rq/queues/0/", "/django-rq/queues/0/empty/"):
            assert (status(firm.owner, path), status(operator, path)) == (302, 200)


def test_workers_say_that_they_need_redis(transactional_db):
    assert "REDIS_URL" in cause(manage(environment(), "rqworker"))


def test_a_worker_without_its_database_says_so_in_one_line(transactional_db, redis):
    nowhere = f"postgres://firmspace@127.0.0.1:{free_port()}/firmspace"
    done = manage(environment(REDIS_URL=redis.url, DATABASE_URL=nowhere), "rqworker")
    assert "The database cannot be used" in cause(done)
