"""Ids that tell whose they are, wherever they turn up: in a form, a reply or a JSON column.

An id is four digits for the company, two for the table and three for the row. Both companies are
filled alike, so changing the first four turns an outsider's id into the victim's of the same kind.
"""

import re

from django.apps import apps
from django.db import connection
from django.db.models import AutoField

VICTIM, OUTSIDER = 1717, 1818
VICTIMS_ID, OUTSIDERS_ID = (re.compile(rf"\b{who}(\d{{5}})\b") for who in (VICTIM, OUTSIDER))


def borrowed(text):
    return OUTSIDERS_ID.sub(rf"{VICTIM}\1", text)


def number_rows_for(who):
    """With None, ids start at 1 again."""
    models = [model for model in apps.get_models() if not model._meta.proxy]
    tables = [m._meta.db_table for m in models if isinstance(m._meta.pk, AutoField)]
    with connection.cursor() as cursor:
        for place, table in enumerate(tables):
            last = who * 100_000 + place * 1000 if who else 0
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
            else:
                sequence = "pg_get_serial_sequence(%s, 'id')"
                cursor.execute(f"SELECT setval({sequence}, %s, false)", [table, last + 1])
