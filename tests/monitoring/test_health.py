import json
import logging
import resource
from contextlib import contextmanager
from io import StringIO

import pytest
from django.db import connection
from django.test import Client

from firmspace.crm.models import Contact
from firmspace.monitoring import probes
from firmspace.monitoring.logs import JsonFormatter
from tests.api.client import Api


@contextmanager
def full_disk():
    """For SQLite, the kernel refuses this process's writes. PostgreSQL is made to say its error."""
    if connection.vendor == "sqlite":
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        return
    refusal = "LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$"
    with connection.cursor() as cursor:
        cursor.execute(f"""
            CREATE FUNCTION no_row() RETURNS trigger {refusal};
            CREATE FUNCTION no_table() RETURNS event_trigger {refusal};
            CREATE TRIGGER no_row BEFORE INSERT ON crm_contact EXECUTE FUNCTION no_row();
            CREATE EVENT TRIGGER no_table ON ddl_command_start WHEN TAG IN ('CREATE TABLE AS')
                EXECUTE FUNCTION no_table()
        """)
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("DROP FUNCTION no_row, no_table CASCADE")


def save_and_probe(firm):
    """In a process of its own, because of the limit."""
    logging.root.handlers = [handler := logging.StreamHandler(log := StringIO())]
    handler.setFormatter(JsonFormatter())
    probes.ROOM_TRUSTED_FOR = 0
    api, browser = Api(firm), Client(raise_request_exception=False, HTTP_HOST="localhost")
    api.client.defaults["HTTP_HOST"] = "localhost"
    browser.force_login(firm.owner)

    def replies():
        saved = api.post("contacts", {"name": "Zephyr"})
        page = browser.post("/contacts/new/", {"name": "Zephyr"})
        return [(each.status_code, each.text) for each in (saved, page, browser.get("/healthz"))]

    with full_disk():
        while_full = replies()
    return while_full, replies(), log.getvalue()


def test_a_full_disk_is_named_everywhere_until_there_is_room(firm, children):
    (api, page, health), afterwards, log = children.start(save_and_probe, firm).result()

    assert (api[0], json.loads(api[1])["code"]) == (503, "disk_full")
    assert page[0] == 503 and "disk is full" in page[1]
    assert health == (503, '{"status": "disk_full"}')
    lines = [json.loads(line) for line in log.splitlines()]
    assert len(lines) == 3 and "Zephyr" not in log
    assert all("the disk is full" in line["cause"] for line in lines)
    assert [status for status, _text in afterwards] == [201, 302, 200]
    assert firm.all(Contact).count() == 2


@pytest.mark.parametrize("host", ["192.0.2.7:8000", "[2001:db8::7]", "web"])
@pytest.mark.any_database
def test_only_a_probe_may_call_by_any_name_and_without_tls(db, client, settings, host):
    assert client.get("/login/", HTTP_HOST=host).status_code == 400
    assert client.get("/healthz/", HTTP_HOST=host).status_code == 400
    settings.SECURE_SSL_REDIRECT = True
    probe = Client(HTTP_HOST=host)

    assert probe.get("/login/").status_code == 301
    assert (probe.get("/healthz").status_code, probe.head("/healthz").status_code) == (200, 200)
    assert probe.post("/healthz").status_code == 405
