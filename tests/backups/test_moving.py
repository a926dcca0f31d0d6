"""From the tests' kind of database to the other: by default, from SQLite to PostgreSQL."""

from unittest.mock import patch

import pytest
from django.db import connection

from firmspace.backups import restoring
from firmspace.companies.configuration import configure
from rules.engine.sweep import drain
from tests.backups import everything, run
from tests.firm import Firm
from tests.servers.postgres import Postgres
from tests.servers.product import cause, installation, manage
from tests.site.sealed.filling import FilledFirm


@pytest.fixture
def other_database(tmp_path):
    if connection.vendor == "postgresql":
        yield f"sqlite:///{tmp_path}/other.sqlite3"
    else:
        with Postgres() as server:
            yield server.url()


def restore_and_work(file):
    with patch.object(restoring, "_hold_everything", lambda made_at, tried: 0):
        run("restore", file)
    restored, newcomer = everything(), Firm("newcomer")
    newcomer.rule(delay="now")
    newcomer.deal(stage=newcomer.offer)
    drain(newcomer.company)
    return connection.vendor, restored, newcomer.tasks()


def test_every_table_arrives_whole_and_takes_new_rows(
    clock, children, network, model, file, other_database
):
    firm = FilledFirm("acme", network, model)
    firm.deal('Dach "Süd" 🏠', amount="999999999999.99", custom={"share": 0.1, "none": None})
    run("backup", file)

    child = children.start(restore_and_work, file, env={"DATABASE_URL": other_database})
    vendor, restored, tasks = child.result()

    assert vendor != connection.vendor
    assert restored == everything()
    assert tasks == ["Follow up on Roof"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite takes the number")
def test_a_value_that_does_not_fit_is_traced_to_its_table(firm, file, other_database):
    configure(firm.actor, hourly_mails_per_rule=10**12)
    run("backup", file)
    env = installation(file.parent / "new", DATABASE_URL=other_database)

    assert "companies_company: integer out of range" in cause(manage(env, "restore", str(file)))
    assert "empty" in cause(manage(env, "sweep"))
