import pytest
from django.db import connection
from django.utils import timezone

from firmspace.mail.models import Mailbox
from firmspace.outbound import sockets
from firmspace.outbound.models import Dependency
from firmspace.outbound.secrets import reveal
from firmspace.webhooks.models import Endpoint
from rules.models import Attempt, Job
from tests.admin.pages import Form, errors, url


def test_a_provider_fills_in_the_server(boss, firm, no_network):
    form = Form(boss, url(Mailbox, "add"))
    assert errors(form.submit(address="a@acme.example")).keys() == {
        *("smtp_host", "smtp_port", "smtp_security")
    }
    form.submit(address="a@acme.example", password="sample", provider="strato")
    mailbox = firm.all(Mailbox).get()
    assert (mailbox.smtp_host, mailbox.smtp_port) == ("smtp.strato.de", 465)

    moved = Form(boss, url(mailbox)).submit(provider="gmx")
    assert errors(moved) == {"password": ["password_required"]}


@pytest.mark.parametrize(
    ("tick", "server"), [({}, ("", None)), ({"read_inbox": "on"}, ("imap.gmx.net", 993))]
)
def test_a_providers_inbox_is_read_only_if_asked(boss, firm, no_network, tick, server):
    form = Form(boss, url(Mailbox, "add"))
    assert "read_inbox" in errors(form.submit(address="a@acme.example", read_inbox="on"))
    form.submit(address="a@acme.example", password="sample", provider="gmx", **tick)
    assert firm.all(Mailbox).values_list("imap_host", "imap_port").get() == server


def test_the_password_is_never_shown_and_stays_unless_replaced(boss, firm, mailbox, mail_server):
    page = boss.get(url(mailbox)).text
    assert mail_server.password not in page and mailbox.password not in page
    for typed, stored in [
        ({"sender_name": "Acme"}, mail_server.password),
        ({"password": "another"}, "another"),
        ({"no_login": "on"}, ""),
    ]:
        Form(boss, url(mailbox)).submit(**typed)
        assert reveal(firm.all(Mailbox).get().password) == stored
    assert "Version of the secrets" in boss.get(url(mailbox, "history")).text


def test_the_test_button_calls_outside_any_transaction(boss, mailbox, mail_server, monkeypatch):
    in_transaction = []
    monkeypatch.setattr(
        sockets, "require_outbound", lambda: in_transaction.append(connection.in_atomic_block)
    )
    assert boss.get(url(mailbox, "test")).status_code == 405
    assert "lets us in" in boss.post(url(mailbox, "test"), follow=True).text
    mail_server.password = "changed"
    assert "refused the user name or password" in boss.post(url(mailbox, "test"), follow=True).text
    assert in_transaction == [False, False]


def test_a_secret_is_shown_once_after_adding_and_after_rotating(boss, firm, receiver):
    added = Form(boss, url(Endpoint, "add")).submit(url=receiver.url)
    endpoint = firm.all(Endpoint).get()
    assert reveal(endpoint.secret) in added.text
    assert "whsec_" not in boss.get(url(endpoint)).text

    rotated = boss.post(url(endpoint, "rotate"), follow=True)
    receiver.secrets.append(rotated.context["secret"])
    assert receiver.secrets != [reveal(endpoint.secret)]
    tested = boss.post(url(endpoint, "test"), follow=True).text
    assert "has accepted the test call" in tested and "whsec_" not in tested
    assert [call.json["type"] for call in receiver.accepted] == ["firmspace.test"]


def test_health_deliveries_and_the_rules_that_depend_on_it(boss, firm, endpoint, mailbox):
    firm.rule(name="Tell the shop", action="webhook", params={"endpoint_id": endpoint.pk})
    firm.deal(stage=firm.offer)
    firm.all(Job).get().tries.create(
        company=firm.company,
        **dict.fromkeys(["number", "rule_version"], 1),
        **dict.fromkeys(["started_at", "sent_at"], timezone.now()),
        dependency_id=endpoint.dependency_id,
        reference="msg_sample",
    )
    firm.all(Dependency).filter(kind="endpoint").update(state="down", message="It is unplugged.")

    page = boss.get(url(endpoint)).text
    assert firm.all(Attempt).get().reference in page and "It is unplugged." in page
    assert "msg_sample" not in boss.get(url(mailbox)).text
    assert "Cannot be reached" in boss.get(url(Endpoint, "changelist")).text
    assert boss.get(url(endpoint, "delete")).text.count("“Tell the shop” needs") == 1


def test_the_buttons_are_for_the_companys_admins(client, firm, outsider, endpoint, receiver):
    for user, status in ((outsider.owner, 404), (firm.member("sales"), 403)):
        client.force_login(user)
        for button in ("test", "rotate"):
            assert client.post(url(endpoint, button)).status_code == status
    assert not receiver.received
    assert firm.all(Endpoint).get().secret == endpoint.secret
