"""A slow resolver must keep nobody from saving, so names are looked up outside transactions."""

import pytest
from django.db import connection

from firmspace.mail.models import Mailbox
from firmspace.outbound import guard
from firmspace.webhooks.models import Endpoint
from firmspace.webhooks.services import endpoints
from tests.admin.pages import url
from tests.api.client import Api

MAILBOX = {"address": "office@acme.example", "smtp_port": 465, "smtp_security": "tls"}


@pytest.fixture
def lookups(no_network, monkeypatch):
    """Each host that was asked for, and whether a transaction was open."""
    made, resolve = [], guard._resolve
    no_network.names["intranet.example"] = ["10.0.0.5"]

    def noted(target, seconds):
        made.append((target.host, connection.in_atomic_block))
        return resolve(target, seconds)

    monkeypatch.setattr(guard, "_resolve", noted)
    return made


def test_through_the_service(firm, lookups):
    endpoint = endpoints.create(firm.actor, url=" https://Müller.example/hook")
    endpoints.update(firm.actor, endpoint, url="https://hooks.example/")

    assert lookups == [("xn--mller-kva.example", False), ("hooks.example", False)]


def test_through_the_api_with_an_idempotency_key(firm, lookups):
    api, hosts = Api(firm), {"smtp_host": "out.example", "imap_host": "in.example"}

    assert api.post("mailboxes", MAILBOX | hosts, key="1").status_code == 201
    refused = api.post("webhook-endpoints", {"url": "https://intranet.example/"}, key="2")

    assert refused.json()["fields"] == {"url": "private_target"}
    assert lookups == [("out.example", False), ("in.example", False), ("intranet.example", False)]


def test_through_the_admin(firm, owner_client, lookups):
    chosen = MAILBOX | {"provider": "gmx", "read_inbox": "on"}

    assert owner_client.post(url(Mailbox, "add"), chosen).status_code == 302
    refused = owner_client.post(url(Endpoint, "add"), {"url": "https://intranet.example/"})

    assert "private network" in refused.text
    assert lookups == [(h, False) for h in ("mail.gmx.net", "imap.gmx.net", "intranet.example")]
