"""However many requests wait for another system, `serve` answers the others.

No call here ends by itself: the other side never answers, and the server has no time limits.
"""

import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest.mock import Mock, patch
from uuid import uuid4

import pytest
import requests
from django.conf import settings
from django.core.management import call_command
from django.test import Client

from firmspace.assistant import quota
from firmspace.assistant.models import Provider, Turn
from firmspace.assistant.services import providers
from firmspace.companies import tokens
from firmspace.companies.models import SentForm
from firmspace.mail.services import mailboxes
from firmspace.outbound.deadline import Deadline
from firmspace.runtime.server import THREADS
from firmspace.web import waiting
from firmspace.webhooks.services import endpoints
from tests.servers.model import says
from tests.servers.programs import free_port, is_listening, wait_until
from tests.servers.scripted import Hang

pytestmark = pytest.mark.any_database

FOR_EVER, PATIENCE = 3600, 60  # seconds; the second only keeps a broken test from hanging
TURNED_AWAY = "Too many requests are waiting for other systems."
CSRF = "t" * 32


def serve_without_time_limits(port, name_server):
    begin, resolve = Deadline.__init__, socket.getaddrinfo

    def look_up(host, *args, **options):
        if host.endswith(".example"):
            socket.create_connection(name_server).recv(1)
            raise socket.gaierror
        return resolve(host, *args, **options)

    settings.EMAIL_TIMEOUT = FOR_EVER
    with (
        patch.object(Deadline, "__init__", lambda self, seconds: begin(self, FOR_EVER)),
        patch("socket.getaddrinfo", look_up),
        patch("firmspace.outbound.guard.LOOKUP_ON_SAVE_SECONDS", FOR_EVER),
        patch("firmspace.web.resubmission.LONGEST_WAIT", FOR_EVER),
    ):
        call_command("serve", port=port)


class Scene:
    """`serve`, and a port that takes connections and says nothing, in place of every system."""

    def __init__(self, firm, outsider, children, stack, settings):
        self.firm, self.outsider, self.children, self.stack = firm, outsider, children, stack
        self.pool = stack.enter_context(ThreadPoolExecutor(32))
        self.silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.silent.settimeout(PATIENCE)
        self.silent_port = self.silent.getsockname()[1]
        self.target = f"127.0.0.1:{self.silent_port}"
        settings.ALLOWED_TARGETS = [self.target]

    def serve(self, **env):
        port = free_port()
        env = {
            "FIRMSPACE_ALLOWED_TARGETS": self.target,
            "FIRMSPACE_EMAIL_URL": f"smtp://{self.target}",
            "FIRMSPACE_AI_BASE_URL": f"http://{self.target}/v1",
            "FIRMSPACE_MICROSOFT_AUTHORITY": f"http://{self.target}",
            "FIRMSPACE_MICROSOFT_CLIENT_ID": "sample-id",
            "FIRMSPACE_MICROSOFT_CLIENT_SECRET": "sample-secret",
        } | env
        name_server = self.silent.getsockname()
        self.server = self.children.start(serve_without_time_limits, port, name_server, env=env)
        self.stack.callback(self.server.process.kill)
        wait_until(lambda: is_listening(port))
        self.url = f"http://127.0.0.1:{port}"

    def browser(self, user=None):
        client, session = Client(), self.stack.enter_context(requests.Session())
        client.force_login(user or self.firm.owner)
        session.cookies.update({"sessionid": client.cookies["sessionid"].value, "csrftoken": CSRF})
        session.headers["X-CSRFToken"] = CSRF
        return session

    def send(self, path, user=None, **form):
        return self.pool.submit(self.browser(user).post, self.url + path, form, timeout=PATIENCE)

    def take_call(self):
        return self.stack.enter_context(self.silent.accept()[0])

    def others_are_served(self):
        token = tokens.issue(self.outsider.company, self.outsider.owner, "test", ["*"])
        headers = {"Authorization": f"Bearer {token}"}
        replies = [
            requests.get(f"{self.url}/healthz", timeout=PATIENCE),
            requests.post(
                f"{self.url}/api/v1/contacts", json={"name": "A"}, headers=headers, timeout=PATIENCE
            ),
            self.browser().get(f"{self.url}/deals/", timeout=PATIENCE),
        ]
        return [reply.status_code for reply in replies] == [200, 201, 200]


@pytest.fixture
def scene(firm, outsider, children, settings):
    with ExitStack() as stack:
        yield Scene(firm, outsider, children, stack, settings)


def question(scene):
    member = scene.firm.member(secrets.token_hex(4))
    return scene.send("/assistant/", member, question="What is open?", key=uuid4())


def provider_test(scene):
    providers.ensure(scene.firm.actor)
    return scene.send(f"/admin/assistant/provider/{scene.firm.all(Provider).get().pk}/test/")


def mailbox_test(scene):
    where = {"smtp_host": "127.0.0.1", "smtp_port": scene.silent_port, "password": "sample"}
    address = f"{secrets.token_hex(4)}@acme.example"
    mailbox = mailboxes.create(scene.firm.actor, address=address, smtp_security="tls", **where)
    return scene.send(f"/admin/mail/mailbox/{mailbox.pk}/test/")


def _endpoint(scene):
    return endpoints.create(scene.firm.actor, url=f"https://{scene.target}/{uuid4()}")


def endpoint_test(scene):
    return scene.send(f"/admin/webhooks/endpoint/{_endpoint(scene).pk}/test/")


def editor_test(scene):
    form = {"trigger": "deal.created", "action": "http_request", "test": 1}
    form |= {"http_request-endpoint_id": _endpoint(scene).pk, "http_request-method": "GET"}
    return scene.send("/admin/rules/rule/preview/", preview_deal=scene.firm.deal().pk, **form)


def crm_token(scene):
    url = f"https://{scene.target}"
    return scene.send("/connection/", kind="pipedrive", token="sample", base_url=url)


def mail_sign_in(scene):
    browser = scene.browser()
    departure = browser.post(f"{scene.url}/mailbox/sign-in/", {"provider": "microsoft"})
    query = departure.headers["Refresh"].partition("?")[2]  # with the state
    url = f"{scene.url}/mailbox/signed-in/?code=sample&{query}"
    return scene.pool.submit(browser.get, url, timeout=PATIENCE)


def invitation(scene):
    return scene.send("/team/", email=f"{secrets.token_hex(4)}@acme.example", role="member")


def password_mail(scene):
    return scene.send("/password/reset/", email="nobody@acme.example")


def name_look_up(scene):
    url = f"https://{secrets.token_hex(4)}.example/"
    return scene.send("/admin/webhooks/endpoint/add/", url=url, format="json")


@pytest.mark.parametrize(
    "send",
    [
        *(question, provider_test, mailbox_test, endpoint_test, editor_test),
        *(crm_token, mail_sign_in, invitation, password_mail, name_look_up),
    ],
)
def test_requests_that_hang_stall_nobody(scene, send):
    scene.serve()
    for _ in range(THREADS):
        send(scene)
        scene.take_call()

    assert scene.others_are_served()
    one_too_many = send(scene).result()
    assert one_too_many.status_code == 200
    if send is question:
        wait_until(scene.firm.all(Turn).filter(answer__startswith=TURNED_AWAY).exists)
        wait_until(lambda: quota.today(scene.firm.company).used == THREADS)
    elif send is not name_look_up:  # which saves, as if the name had not been found
        assert TURNED_AWAY in one_too_many.text


def test_a_full_share_is_one_companys_own_and_blames_no_connection(scene, firm, outsider):
    scene.serve()
    first, call = invitation(scene), scene.take_call()
    for _ in range(THREADS - 1):
        invitation(scene)
        scene.take_call()

    assert TURNED_AWAY in provider_test(scene).result().text
    assert firm.all(Provider).get().dependency.fault == ""
    scene.send("/team/", outsider.owner, email="sam@other.example", role="member")
    scene.take_call()

    call.close()
    assert "Pass the link on" in first.result().text
    provider_test(scene)
    scene.take_call()


def test_clicking_again_and_again_stalls_nobody(scene):
    scene.serve()
    form = {"email": "sam@acme.example", "role": "member", "csrfmiddlewaretoken": "a" * 32 + CSRF}
    scene.send("/team/", **form)
    scene.take_call()
    repeats = [scene.send("/team/", **form) for _ in range(THREADS)]

    [turned_away] = wait_until(lambda: [repeat for repeat in repeats if repeat.done()])
    assert "was sent already" in turned_away.result().text
    assert scene.others_are_served() and SentForm.objects.count() == 1


def test_a_slow_answer_comes_after_the_page_even_if_the_server_is_stopping(scene, firm, model):
    model.script(slow := Hang(says("One deal is open.")))
    scene.serve(**model.environment)

    assert '<p id="thinking"' in question(scene).result().text
    slow.wait()
    scene.server.process.terminate()
    slow.release()
    scene.server.result()

    assert firm.all(Turn).get().answer == "One deal is open."


def test_many_companies_leave_places_for_those_that_have_none():
    room = waiting.WaitingRoom(threads := Mock())

    taken = [sum(room.enter(company) for _ in range(20)) for company in range(22)]

    assert taken == [8] * 4 + [1] * 16 + [0] * 2
    room.leave(0)
    assert [call.args for call in threads.stand_in_for.mock_calls[-2:]] == [(48,), (47,)]
    assert not room.enter(0) and room.enter(21)
