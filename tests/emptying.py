"""Empties the database after a test. Django's TRUNCATE of every table outlasts most tests."""

from django.core.management.color import no_style
from django.db import connection

# Up to this size, PostgreSQL plans for a table that it has never analysed as for a new one.
SMALL = 10 * 8192
TABLES = "SELECT relname, pg_relation_size(oid), reltuples FROM pg_class WHERE relname = ANY(%s)"


def empty_database():
    tables = connection.introspection.django_table_names(only_existing=True)
    statements = connection.ops.sql_flush(no_style(), tables)
    if connection.vendor == "postgresql":
        statements = _deletes(tables) or statements
    connection.ops.execute_sql_flush(statements)


def _deletes(tables):
    """None if dead rows or statistics would change the next test's query plans."""
    with connection.cursor() as cursor:
        found = cursor.execute(TABLES, [list(tables)]).fetchall()
    if any(size > SMALL or counted >= 0 for _, size, counted in found):
        return None
    return ["".join(f'DELETE FROM "{name}";' for name, size, _ in found if size) or "SELECT"]
