"""Keeps a database to the right index while its statistics are missing or out of date.

A forbidden step that cannot be avoided makes a plan seem worth compiling, so `jit` goes off too.
"""

from collections.abc import Mapping
from typing import Any

from django.db import connection
from django.db.models import Case, Q, When

_SORTING = ("enable_sort", "enable_incremental_sort", "jit")


def unindexed(condition: Q) -> Case:
    """A filter that only tests the rows which the other filters have found."""
    return Case(When(condition, then=True), default=False)


def fetch_in_index_order(select: str, values: Mapping[str, Any]) -> list[Any]:
    """Where it expects one row, PostgreSQL would as soon take another index, and sort."""
    switches = _SORTING if connection.vendor == "postgresql" else ()
    before = [f"SET LOCAL {name} = off" for name in switches]
    after = [f"SET LOCAL {name} = DEFAULT" for name in switches]
    with connection.cursor() as cursor:
        cursor.execute(";".join([*before, select, *after]), values)
        for _ in before:
            cursor.nextset()
        return list(cursor.fetchall())


def avoid_table_scans() -> None:
    """For this transaction. Without statistics, PostgreSQL expects 500 ids to match a table."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
