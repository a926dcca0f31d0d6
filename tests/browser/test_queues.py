import pytest
from playwright.sync_api import expect
from redis import Redis
from rq import Queue

from firmspace.companies.models import User
from tests.crash.children import environment
from tests.servers.product import Served
from tests.servers.redis import RedisServer


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


def test_the_queues_pages_keep_to_the_content_security_policy(page, log_in, redis, browser_errors):
    queue = Queue("local", connection=Redis.from_url(redis.url))
    job = queue.enqueue("firmspace.runtime.workers.wakeups.sweep")
    log_in(User.objects.create_superuser("operator@example.org", "unused"))

    with Served(environment(REDIS_URL=redis.url), "serve", "--port", "0") as server:
        for path in ("", "workers/0/", f"queues/0/{job.id}/", "queues/0/failed/", "queues/0/"):
            reply = page.goto(f"{server.url}/django-rq/{path}")
            assert reply.ok and "script-src" not in reply.headers["content-security-policy"]
        assert browser_errors == []
        page.locator("#action-toggle").check()
        expect(page.locator("input.action-select")).to_be_checked()
        expect(page.locator(".actions")).to_be_visible()
    # Django's script updates a counter that django-rq's list does not have.
    assert all("dataset" in error for error in browser_errors)
    browser_errors.clear()
