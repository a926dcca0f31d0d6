"""Reads many rows quickly. Django takes longer to convert a row than the engine to judge it."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import partial
from itertools import repeat
from typing import Any

from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast
from pydantic_core import from_json

CHUNK = 500


def read_values(rows: QuerySet, *names: Any) -> Iterator[tuple[Any, ...]]:
    """Like `values_list`, converting a column at a time."""
    query = rows.values_list(*map(_selected, repeat(rows.model), names)).query
    compiler = query.get_compiler(connection=connection)
    chunks: Any = compiler.execute_sql(chunked_fetch=True, chunk_size=CHUNK)
    selected: Any = compiler.select or ()
    usual = compiler.get_converters([column for column, _sql, _alias in selected])
    for chunk in chunks:
        columns: list[Any] = list(zip(*chunk, strict=True))
        for index, name in enumerate(names):
            if read := _reader(rows.model, name):
                columns[index] = [value and read(value) for value in columns[index]]
            elif index in usual:
                converters, column = usual[index]
                for convert in converters:
                    columns[index] = [convert(v, column, connection) for v in columns[index]]
        yield from zip(*columns, strict=True)


def read_records(rows: QuerySet) -> Iterator[Any]:
    names, build = [field.attname for field in rows.model._meta.fields], rows.model.from_db
    return map(partial(build, rows.db, names), read_values(rows, *names))


def among(ids: Collection[int]) -> RawSQL:
    """For an `in` lookup, which would prepare each number on its own."""
    return RawSQL(", ".join(["%d"] * len(ids)) % tuple(ids) or "NULL", ())


def _selected(model: Any, name: Any) -> Any:
    return Cast(name, TextField()) if _reader(model, name) else name


def _reader(model: Any, name: Any) -> Callable[[str], Any] | None:
    if not isinstance(name, str):
        return None
    return _FROM_TEXT.get(model._meta.get_field(name).get_internal_type())


def _moment(text: str) -> datetime:
    """Both databases speak UTC here, and only PostgreSQL says so."""
    return datetime.fromisoformat(text.removesuffix("+00") + "+00:00")


_FROM_TEXT: dict[str, Callable[[str], Any]] = {"DateTimeField": _moment, "JSONField": from_json}
