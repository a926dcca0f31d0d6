"""The routes that test_sealed.py does not meet, because only some set-ups have them."""

import re

import pytest
from django.test import Client

from firmspace.companies.models import Member, User
from tests.servers.redis import RedisServer
from tests.site.sealed.routes import all_routes


def patterns():
    return {route.pattern for route in all_routes()}


def paths_beside(usual):
    return ["/" + re.sub(r"\(\?P<.*?\)|<.*?>", "0", new) for new in patterns() - usual]


def replies(user, paths):
    client = Client(HTTP_HOST="localhost")
    if user:
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    calls = [(method, path) for path in paths for method in ("GET", "POST")]
    return {call: client.generic(*call) for call in calls}


def is_refusal(reply):
    """django-rq's statistics refuse with a status of 200."""
    to_login = reply.get("Location", "").startswith(("/login/", "/admin/login/"))
    return to_login or reply.status_code in (401, 403) or b'"error": true' in reply.content


def opened_by_redis(usual, users):
    """Runs in a process that has REDIS_URL."""
    paths = paths_beside(usual)
    *others, operator = users
    let_in = [c for u in others for c, reply in replies(u, paths).items() if not is_refusal(reply)]
    return paths, let_in, [is_refusal(r) for r in replies(operator, ["/django-rq/"]).values()]


@pytest.mark.any_database
def test_the_queues_are_open_to_the_operator_alone(firm, children):
    operator = User.objects.create_superuser("operator@example.org", "unused")
    users = [None, firm.member("sam"), firm.owner, operator]

    with RedisServer() as redis:
        child = children.start(opened_by_redis, patterns(), users, env={"REDIS_URL": redis.url})
        paths, let_in, operator_refused = child.result()

    assert len(paths) > 10 and all(path.startswith("/django-rq/") for path in paths)
    assert let_in == [] and not any(operator_refused)


def test_the_demos_routes_need_a_member(firm, settings):
    usual, leaver = patterns(), firm.member("sam")
    firm.all(Member).filter(user=leaver).update(active=False)
    settings.ROOT_URLCONF = "firmspace.demo.urls"
    paths = paths_beside(usual)

    assert "/demo/skip/" in paths
    for user, is_refused in (None, True), (leaver, True), (firm.owner, False):
        assert {is_refusal(reply) for reply in replies(user, paths).values()} == {is_refused}
