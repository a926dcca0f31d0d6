"""An empty database gets its tables in one step, and must not differ from a migrated one."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection

from firmspace.backups.schema import Schema
from tests.backups import everything


def description():
    """Without the order of the columns and the names of constraints, which no query sees."""
    found, look = set(), connection.introspection
    with connection.cursor() as cursor:
        for table in look.table_names():
            found |= {(table, *column) for column in look.get_table_description(cursor, table)}
            found |= {(table, str(one)) for one in look.get_constraints(cursor, table).values()}
    return found


def drop():
    with connection.constraint_checks_disabled():
        Schema.of_database().drop()


@pytest.fixture
def empty(transactional_db):
    drop()
    yield
    drop()
    call_command("migrate", verbosity=0)


@pytest.mark.long
def test_the_migrations_leave_the_same_tables_and_no_rows(empty):
    call_command("migrate", stdout=(said := StringIO()))
    built = description()
    assert "created" in said.getvalue() and "Applying" not in said.getvalue()
    assert Schema.of_database().is_current

    drop()
    call_command(migrate.Command(), verbosity=0)

    assert description() == built
    assert not any(everything().values()), "a new installation would lack these rows"


@pytest.mark.parametrize("arguments", [["--plan"], ["sessions"]])
def test_only_a_plain_migrate_makes_all_tables(empty, arguments):
    call_command("migrate", *arguments, stdout=StringIO())

    assert "crm_deal" not in connection.introspection.table_names()
