import json
from io import StringIO
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from firmspace.backups import restoring, tables
from firmspace.backups.schema import Schema
from firmspace.backups.writing import keep_copy
from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from firmspace.keys import SECRET_PREFIX, stored_keys
from firmspace.mail.models import Mailbox
from firmspace.outbound.secrets import reveal
from firmspace.site.management.base import require_schema
from rules.engine.sweep import drain
from tests.backups import everything, run
from tests.billing import at_once, issued
from tests.crash.children import environment
from tests.servers.product import Served, cause, installation, manage


def rewrite(file, change):
    with ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with ZipFile(file, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.fixture
def older_schema(transactional_db):
    call_command("migrate", "sessions", "zero", verbosity=0)
    yield
    call_command("migrate", verbosity=0)


def test_every_row_comes_back_and_no_id_is_given_out_again(
    firm, outsider, mailbox, file, monkeypatch
):
    monkeypatch.setattr(restoring, "_hold_everything", lambda made_at, tried: 0)
    firm.rule(delay="now")
    firm.deal('Dach "Süd" 🏠', firm.offer, amount="12345678.90")
    issued(outsider)
    deleted = firm.deal()
    deals.delete(firm.actor, deleted)
    drain()
    before = everything()
    assert run("backup", file)["format"] == 1
    assert file.stat().st_mode & 0o777 == 0o600
    firm.deal("Later")
    later = everything()

    with pytest.raises(CommandError, match="--replace"):
        run("restore", file)
    assert everything() == later
    replaced = run("restore", file, "--replace")["replaced"]
    assert everything() == before
    assert firm.deal().pk > deleted.pk
    run("restore", replaced, "--replace")
    assert everything() == later


def test_a_backup_shows_one_moment_and_keeps_no_writer_waiting(firm, file, monkeypatch):
    dump = tables.dump

    def dump_while_someone_works(model):
        yield from dump(model)
        at_once(1, firm.deal)

    firm.deal("Early")
    monkeypatch.setattr(tables, "dump", dump_while_someone_works)
    run("backup", file)
    monkeypatch.undo()
    assert firm.all(Deal).count() > 20

    run("restore", file, "--replace")
    assert [deal.title for deal in firm.all(Deal)] == ["Early"]


def test_a_new_sqlite_installation_takes_the_data_and_the_keys(
    firm, mailbox, mail_server, file, settings
):
    run("backup", file)
    env = installation(folder := file.parent / "new")

    done = manage(env, "restore", str(file))
    assert (done.returncode, done.stderr) == (0, "")
    assert [SECRET_PREFIX + key for key in stored_keys(folder / "secret.key")] == [
        settings.SECRET_KEY
    ]
    assert json.loads(manage(env, "rotate_keys", "--json").stdout)["encrypted"] == 1

    assert "Keep it secret" in manage(env, "backup", str(file)).stdout
    settings.ENCRYPTION_KEY_FILE = file.parent / "another.key"
    run("restore", file, "--replace")
    assert reveal(firm.all(Mailbox).get().password) == mail_server.password


def test_keys_from_the_environment_are_asked_for(firm, file, settings):
    run("backup", file)
    settings.SECRET_KEY, settings.SECRET_KEY_FILE = "another", None
    settings.ENCRYPTION_KEYS = ["A" * 43 + "="]

    encryption, secret = run("restore", file, "--replace")["warnings"]
    assert "FIRMSPACE_ENCRYPTION_KEYS" in encryption
    assert "FIRMSPACE_SECRET_KEY" in secret


def test_a_bad_file_is_refused_and_nothing_is_lost(firm, file):
    firm.deal()
    run("backup", file)
    good = file.read_bytes()
    firm.deal("Later")
    before = everything()

    def refused(why):
        with pytest.raises(CommandError, match=why):
            run("restore", file, "--replace")
        assert everything() == before
        file.write_bytes(good)

    inside_the_deals = good.index(b"tables/crm_deal.jsonl") + 60
    flipped = bytearray(good)
    flipped[inside_the_deals] ^= 1
    for content in (b"", good[:-100], flipped):
        file.write_bytes(content)
        refused("is damaged")
    changes = {
        "format 2": lambda manifest, _: manifest.update(format=2),
        "newer version": lambda manifest, _: manifest["migrations"].append(["crm", "9999_next"]),
        "tables are not": lambda manifest, _: manifest["tables"]["crm_deal"]["columns"].pop(),
        "is damaged": lambda _, members: members.pop("tables/crm_deal.jsonl"),
        # Found only once all is deleted and loaded: the deals have no stages.
        "cannot be used": lambda _, members: members.update({"tables/crm_stage.jsonl": b""}),
    }
    for why, change in changes.items():
        rewrite(file, change)
        refused(why)
    file.unlink()
    refused("No such file")


def test_a_failed_backup_leaves_the_last_one_and_no_other_file_is_replaced(firm, file, monkeypatch):
    def full_disk(model):
        raise OSError(28, "No space left on device")

    run("backup", file)
    good = file.read_bytes()
    (notes := file.with_name("notes.txt")).write_text("Mine")
    with pytest.raises(CommandError, match="is no backup"):
        run("backup", notes)
    monkeypatch.setattr(tables, "dump", full_disk)
    with pytest.raises(CommandError, match="No space left"):
        run("backup", file)

    assert {p: p.read_bytes() for p in file.parent.iterdir()} == {file: good, notes: b"Mine"}


def test_an_older_backup_is_migrated_in_the_same_transaction(firm, older_schema, file, monkeypatch):
    firm.deal("Early")
    run("backup", file)
    call_command("migrate", verbosity=0)
    firm.deal("Later")
    before = everything()

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(restoring, "_hold_everything", lambda made_at, tried: 1 / 0)
        run("restore", file, "--replace")
    assert everything() == before

    run("restore", file, "--replace")
    require_schema()
    assert [deal["title"] for deal in everything()["crm.Deal"]] == ["Early"]


def test_serve_backs_sqlite_up_before_it_migrates(firm, older_schema, tmp_path):
    env = environment(FIRMSPACE_DATA_DIR=str(tmp_path), REDIS_URL=f"unix://{tmp_path}/no.sock")
    assert "out of date" in cause(manage(env, "rqworker"))

    del env["REDIS_URL"]
    with Served(env, "serve", "--port", "0"):
        require_schema()

    copies = list(tmp_path.glob("backups/before-upgrade-*.zip"))
    assert len(copies) == (connection.vendor == "sqlite")
    for copy in copies:
        with ZipFile(copy) as archive:
            assert b"acme" in archive.read("tables/companies_company.jsonl")
            assert "tables/django_session.jsonl" not in archive.namelist()


def test_migrate_backs_sqlite_up_only_if_it_is_about_to_change(firm, older_schema, file):
    def copies_after(*options):
        call_command("migrate", *options, stdout=StringIO())
        return list(file.parent.glob("backups/before-upgrade-*.zip"))

    assert copies_after("--plan") == []
    copies = copies_after()
    assert len(copies) == (connection.vendor == "sqlite")
    require_schema()
    assert copies_after() == copies


def test_only_the_last_three_copies_are_kept(firm, file):
    schema = Schema.of_database()
    for name in "123444":
        folder = keep_copy(schema, "before-upgrade", name).parent

    assert sorted(path.stem[-1] for path in folder.iterdir()) == ["2", "3", "4"]


def test_a_newer_database_is_refused(firm, file):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("crm", "9999_next")
    try:
        for command in (["serve"], ["sweep"], ["daily"], ["migrate"], ["backup", file]):
            with pytest.raises(CommandError, match=r"newer version.*crm\.9999_next"):
                call_command(*command)
        env = environment(REDIS_URL=f"unix://{file.parent}/no.sock")
        assert "newer version" in cause(manage(env, "rqworker"))
    finally:
        recorder.record_unapplied("crm", "9999_next")


def test_another_programs_zip_with_a_manifest_is_not_overwritten(firm, file):
    with ZipFile(file, "w") as archive:
        archive.writestr("manifest.json", '{"manifest_version": 3, "format": 1}')
    before = file.read_bytes()

    with pytest.raises(CommandError, match="exists and is no backup"):
        run("backup", file)
    assert file.read_bytes() == before


def test_nothing_is_restored_under_a_running_server(firm, file):
    run("backup", file)
    firm.deal("After the backup")

    with Served(environment(), "serve", "--port", "0"):
        with pytest.raises(CommandError, match=r"in use.*Stop the server"):
            run("restore", file, "--replace")
        assert firm.all(Deal).count() == 1
    run("restore", file, "--replace")
    assert firm.all(Deal).count() == 0
    assert manage(environment(), "sweep").returncode == 0  # and the lock is gone again
