"""Writes many rows at once, without Django's compiler.

For each value, Django's bulk methods build and compile an expression, and `bulk_update` a branch
of a CASE as well. That takes several times as long as the database does.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, repeat
from operator import is_, itemgetter
from types import NoneType
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from pydantic_core import to_json

_SQLITE_PARAMETERS = 30_000  # it takes 32,766 in one statement
_PLAIN = {str, int, bool, NoneType}


def insert_rows(records: Sequence[models.Model]) -> None:
    """Like `bulk_create`: the records, all of one model, learn their ids."""
    if not records:
        return
    meta, connection = records[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.fields if not field.primary_key]
    insert = _insert_as_json if connection.vendor == "postgresql" else _insert_as_values
    with connection.cursor() as cursor:
        ids = list(insert(cursor, f'"{meta.db_table}"', fields, records))
    for record, pk in zip(records, ids, strict=True):
        record.pk, record._state.adding, record._state.db = pk, False, DEFAULT_DB_ALIAS


def update_rows(records: Sequence[models.Model], attnames: Collection[str]) -> None:
    """Like `bulk_update`, for records that are all different."""
    meta, connection = records[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.fields if field.attname in attnames]
    update = _update_from_json if connection.vendor == "postgresql" else _update_each
    with connection.cursor() as cursor:
        update(cursor, f'"{meta.db_table}"', fields, records)


def _update_from_json(
    cursor: Any, table: str, fields: Sequence[Any], records: Sequence[models.Model]
) -> None:
    assignments = ", ".join(f'"{field.column}" = new."{field.column}"' for field in fields)
    cursor.execute(
        f"UPDATE {table} SET {assignments}"
        f" FROM {_from_json(table)} AS new WHERE {table}.id = new.id",
        _as_json([*fields, records[0]._meta.pk], records),
    )


def _update_each(
    cursor: Any, table: str, fields: Sequence[Any], records: Sequence[models.Model]
) -> None:
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    rows = _prepared([*fields, records[0]._meta.pk], records)
    cursor.executemany(f"UPDATE {table} SET {assignments} WHERE id = %s", rows)


def _insert_as_json(
    cursor: Any, table: str, fields: Sequence[Any], records: Sequence[models.Model]
) -> Iterator[int]:
    columns = _columns(fields)
    cursor.execute(
        f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {_from_json(table)} RETURNING id",
        _as_json(fields, records),
    )
    return (pk for (pk,) in cursor.fetchall())


def _from_json(table: str) -> str:
    """The rows of `_as_json`. PostgreSQL reads times and decimals from their text."""
    return f"json_populate_recordset(json_populate_record(NULL::{table}, %s), %s)"


def _as_json(fields: Sequence[Any], records: Sequence[models.Model]) -> list[str]:
    """The values that all rows share, which are most, and then the others of each row."""
    values = list(map(vars, records))
    shared, rows = {}, [dict[str, Any]() for _ in records]
    for field in fields:
        column = _for_json(field, list(map(itemgetter(field.attname), values)))
        if all(map(is_, column, repeat(column[0]))):  # equal is not enough: 1 == True
            shared[field.column] = column[0]
        else:
            for row, value in zip(rows, column, strict=True):
                row[field.column] = value
    return [to_json(part, fallback=str).decode() for part in (shared, rows)]


def _for_json(field: Any, column: list[Any]) -> list[Any]:
    if _is_our_own(field):
        column = list(map(field.get_prep_value, column))
    if isinstance(field, models.BinaryField):
        return ["\\x" + value.hex() for value in column]
    return column


def _insert_as_values(
    cursor: Any, table: str, fields: Sequence[Any], records: Sequence[models.Model]
) -> Iterator[int]:
    row, size = f"({', '.join(['%s'] * len(fields))})", _SQLITE_PARAMETERS // len(fields)
    for start in range(0, len(records), size):
        rows = _prepared(fields, records[start : start + size])
        cursor.execute(
            f"INSERT INTO {table} ({_columns(fields)})"
            f" VALUES {', '.join([row] * len(rows))} RETURNING id",
            list(chain.from_iterable(rows)),
        )
        yield from sorted(pk for (pk,) in cursor.fetchall())  # given out in the rows' order


def _is_our_own(field: Any) -> bool:
    """Such a field may store even plain text differently, as one for secrets does."""
    return not type(field).__module__.startswith("django.")


def _columns(fields: Sequence[Any]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _prepared(fields: Sequence[Any], records: Sequence[models.Model]) -> list[tuple[Any, ...]]:
    rows = list(map(vars, records))
    columns = (_adapted(field, map(itemgetter(field.attname), rows)) for field in fields)
    return list(zip(*columns, strict=True))


def _adapted(field: Any, values: Iterable[Any]) -> list[Any]:
    """One column, as the database's driver takes it."""
    connection = connections[DEFAULT_DB_ALIAS]  # the proxy would be resolved for every value
    if _is_our_own(field):
        return [v if v is None else field.get_db_prep_save(v, connection) for v in values]
    if isinstance(field, models.JSONField):
        as_json = connection.ops.adapt_json_value
        return [v if v is None else as_json(v, field.encoder) for v in values]
    column, previous, adapted = [], None, None
    for value in values:
        if value is not previous:  # rows that are written together often share their time
            adapted = value if type(value) in _PLAIN else field.get_db_prep_save(value, connection)
        column.append(adapted)
        previous = value
    return column
