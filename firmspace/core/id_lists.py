"""Writes a long list of ids straight into the SQL of `__in`.

Django prepares each value on its own, and the driver then quotes each. For the hundreds of ids of
a batch, that takes longer than the database needs to find the rows.
"""

from typing import Any

from django.db.models import ForeignKey, IntegerField
from django.db.models.fields.related_lookups import RelatedIn
from django.db.models.lookups import In

LONG = 10  # shorter lists stay parameters, so that SQLite can reuse their statements


def _is_long_list_of_ids(values: Any) -> bool:
    is_list = isinstance(values, list | tuple | set | frozenset)
    return is_list and len(values) >= LONG and set(map(type, values)) == {int}


class _IdsInPlace(In):
    def get_prep_lookup(self) -> Any:
        return list(self.rhs) if _is_long_list_of_ids(self.rhs) else super().get_prep_lookup()

    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        if _is_long_list_of_ids(self.rhs):
            return f"({', '.join(map(str, self.rhs))})", []
        return super().process_rhs(compiler, connection)


class _RelatedIdsInPlace(_IdsInPlace, RelatedIn):
    pass


def write_id_lists_in_place() -> None:
    IntegerField.register_lookup(_IdsInPlace)
    ForeignKey.register_lookup(_RelatedIdsInPlace)
