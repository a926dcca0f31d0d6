"""Today's code opens each release's data whole, and carries on where that release stopped."""

import json
import sqlite3
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from django.apps import apps
from django.conf import Settings
from django.core.management import call_command
from django.db import connection, models
from django.test import Client
from django.utils import timezone

from firmspace.backups import restoring, tables
from firmspace.companies.models import Company, Member, Operation
from firmspace.connectors.models import CrmConnection
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Task
from firmspace.events import snapshots
from firmspace.events.models import Event
from firmspace.mail.models import Mailbox
from firmspace.outbound.secrets import reveal
from firmspace.webhooks.models import Endpoint
from rules.actions.verdicts import Proposal
from rules.approvals import answering
from rules.engine.decision.approval import fingerprint
from rules.engine.sweep import drain
from rules.models import Job, Review, Rule
from rules.undo import undoing
from rules.undo.reasons import CALLED_OUT
from tests.backups import run
from tests.compatibility.release import ENCRYPTION_KEY, RELEASES, SECRET_KEY
from tests.servers.crms import STAND_INS

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=str)
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="the dump is SQLite's")


@pytest.fixture
def sample(release, transactional_db, settings, clock, tmp_path):
    settings.DATA_DIR, settings.SECRET_KEY = tmp_path, SECRET_KEY
    settings.ENCRYPTION_KEY_FILE = tmp_path / "encryption.key"
    settings.PASSWORD_HASHERS = Settings("firmspace.settings").PASSWORD_HASHERS
    sample = release.read("sample")
    clock.set(sample["now"])
    return sample


@pytest.fixture
def upgraded(release, sample, settings, tmp_path_factory):
    """The release's data in the test's database. On SQLite, yields a new installation's."""
    # Migrating takes long, so the first test leaves the result for the others.
    result = tmp_path_factory.getbasetemp() / f"upgraded-{release}"
    if connection.vendor != "sqlite":
        restore_untouched(result if result.exists() else release.folder / "backup.zip")
        if not result.exists():
            run("backup", result)
        yield None
        return
    settings.ENCRYPTION_KEYS = [ENCRYPTION_KEY]
    connection.ensure_connection()
    connection.connection.backup(new := sqlite3.connect(":memory:"))
    try:
        if not result.exists():
            release.database().backup(connection.connection)
            call_command("migrate", verbosity=0)
            connection.connection.backup(sqlite3.connect(result))
        sqlite3.connect(result).backup(connection.connection)
        yield new
    finally:
        connection.ensure_connection()
        new.backup(connection.connection)


def restore_untouched(backup):
    with patch.object(restoring, "_hold_everything", lambda made_at, tried: 0):
        run("restore", backup)


def losses(release):
    """Each table, row, value and id counter of the release that the database no longer has."""
    frozen = release.database()
    models = apps.get_models(include_auto_created=True)
    today = {model._meta.db_table: model for model in models if not model._meta.proxy}
    stored = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN (?, ?)"
    for (table,) in frozen.execute(stored, ["django_migrations", "sqlite_sequence"]):
        model, rows = today[table], frozen.execute(f"SELECT * FROM {table}")
        fields = [tables.columns_of(model)[column] for column, *_ in rows.description]
        present = model._base_manager.in_bulk()
        for row in rows:
            values = dict(zip(fields, map(as_python, fields, row), strict=True))
            if (record := present.get(key := values[model._meta.pk])) is None:
                yield f"{table} {key}"
                continue
            changed = (f for f, value in values.items() if getattr(record, f.attname) != value)
            yield from (f"{table} {key} {field.column}" for field in changed)
    for table, last_id in frozen.execute("SELECT name, seq FROM sqlite_sequence"):
        # SQLite forgets it when a migration rebuilds the table.
        if table in today and tables.last_id(today[table]) < last_id:
            yield f"{table} id counter"


def as_python(field, stored):
    if isinstance(field, models.JSONField) and isinstance(stored, str):
        return json.loads(stored)
    value = field.to_python(stored)
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value


def schema(database):
    columns = 'SELECT t.name, c.name, lower(c.type), c."notnull" FROM sqlite_master t, '
    columns += "pragma_table_info(t.name) c"
    indexes = "SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
    tables = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
    # By table and in any order, which is all that rebuilding one may change.
    constraints = {
        (name, one) for name, sql in tables for one in sql[:-1].split(", CONSTRAINT")[1:]
    }
    return {*database.execute(columns), *database.execute(indexes), *constraints}


def program(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def job_states():
    return {job.pk: (job.status, job.attempts) for job in Job.across_companies.all()}


def test_every_stored_value_is_still_there_and_a_loss_would_show(release, upgraded):
    assert list(losses(release)) == []

    deal, task = Deal.across_companies.first(), Task.across_companies.first()
    Deal.across_companies.filter(pk=deal.pk).update(custom={})
    Task.across_companies.filter(pk=task.pk).delete()
    tables.continue_after(Deal, Deal.across_companies.order_by("pk").last().pk)
    lost = {f"crm_deal {deal.pk} custom", f"crm_task {task.pk}", "crm_deal id counter"}
    assert set(losses(release)) == lost


@on_sqlite
def test_an_upgrade_ends_with_the_schema_of_a_new_installation(upgraded):
    """It does not if a released migration was edited."""
    assert schema(connection.connection) == schema(upgraded)


def test_the_owner_logs_in_and_all_that_opened_still_opens(sample, upgraded):
    client = program(sample["tokens"]["acme"])
    assert client.post("/login/", sample["owner"]).status_code == 302

    assert {"/journal/", "/inbox/", "/deals/", "/api/v1/deals"} <= set(sample["paths"])
    assert [path for path in sample["paths"] if client.get(path).status_code != 200] == []


def test_a_program_that_repeats_itself_causes_nothing_twice(sample, upgraded):
    def report(**headers):
        client = program(sample["tokens"]["muster"])
        return client.post("/api/v1/events", sample["event"], "application/json", headers=headers)

    events = Event.across_companies.count()
    assert report(**{"Idempotency-Key": "first"}).status_code == 202  # the stored reply
    assert report().status_code == 200
    assert Event.across_companies.count() == events


def test_each_waiting_job_runs_once_and_no_other(
    sample, upgraded, clock, network, mail_server, receiver
):
    muster, waiting = Company.objects.get(slug="muster"), sample["waiting"]
    # Both servers let in only the secrets of the release.
    mail_server.password, receiver.secrets = sample["mail_password"], [sample["webhook_secret"]]
    Mailbox.across_companies.update(smtp_port=mail_server.port)
    assert {endpoint.format for endpoint in Endpoint.across_companies.all()} == {"firmspace"}
    Endpoint.across_companies.update(url=receiver.url)
    crm = network.start(STAND_INS["pipedrive"](network.authority))
    crm.add_deal(title="acme", contact_id=crm.add_contact(name="acme linked"))  # as it was left
    CrmConnection.across_companies.update(base_url=crm.url)
    before = job_states()
    after_one_try = {"queued": ("succeeded", 1), "running": ("unknown", 0)}  # its lease runs out
    clock.advance(hours=2)
    later = set(Job.across_companies.filter(run_at__gt=timezone.now()).values_list("pk", flat=True))

    def mails():
        return [mail.text for mail in mail_server.received if "@muster." in mail.sender]

    drain()
    assert drain() == {}

    after = job_states()
    for pk, (status, attempts) in before.items():
        end, tries = (status, 0) if pk in later else after_one_try.get(status, (status, 0))
        assert after[pk] == (end, attempts + tries), f"job {pk} was {status}"
    assert sorted(task.title for task in Task.objects.of(muster)) == waiting["tasks"]
    assert sorted(call.json["data"]["message"] for call in receiver.received) == waiting["calls"]
    assert mails() == waiting["mails"]

    held = Review.objects.of(muster).values_list("pk", "fingerprint")
    answering.approve(Actor(muster, Member.objects.of(muster).get().user), dict(held))
    drain()
    assert mails() == waiting["mails"] + waiting["held_mails"]


def test_what_its_jobs_did_can_be_undone(upgraded):
    acme = Company.objects.get(slug="acme")
    actor = Actor(acme, Member.objects.of(acme).earliest("pk").user)
    written = Task.objects.of(acme).exclude(job_id=None)
    assert written.exists()

    outcome = undoing.undo(actor, Job.objects.of(acme))

    assert outcome.undone and not written.exists()
    assert str(CALLED_OUT) in outcome.kept.values()


def test_a_waiting_approval_keeps_its_fingerprint_when_rules_gain_a_column(upgraded, monkeypatch):
    columns = snapshots._shown
    monkeypatch.setattr(Rule, "colour", "red", raising=False)
    monkeypatch.setattr(snapshots, "_shown", lambda model: [*columns(model), "colour"])
    waiting = Review.across_companies.filter(status="open")

    assert waiting
    for approval in waiting:
        rule, proposal = approval.job.rule, Proposal(**approval.proposal)
        assert "colour" in snapshots.snapshot(rule)
        assert fingerprint(rule, proposal) == approval.fingerprint
        rule.message += "!"
        assert fingerprint(rule, proposal) != approval.fingerprint


@on_sqlite
def test_the_backup_holds_the_same(release, sample):
    """On PostgreSQL, every test starts from the backup."""
    restore_untouched(release.folder / "backup.zip")
    assert list(losses(release)) == []


def test_a_restore_brings_the_key_and_stops_the_companies(release, sample):
    assert run("restore", release.folder / "backup.zip")["warnings"] == []

    passwords = {reveal(box.password) for box in Mailbox.across_companies.filter(auth="password")}
    assert passwords == {sample["mail_password"]}
    assert {company.operation for company in Company.objects.all()} == {Operation.STOPPED}
