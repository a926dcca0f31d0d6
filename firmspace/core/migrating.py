"""What migrations need beyond Django's own operations."""

from typing import Any

from django.db.migrations.operations.base import Operation
from django.db.migrations.operations.fields import FieldOperation


class KeepingIds(Operation):
    """Wraps a change for which SQLite rebuilds the table.

    The new table would give out the ids of deleted rows again, which events and once-keys name.
    """

    def __init__(self, operation: FieldOperation) -> None:
        self.operation = operation

    def describe(self) -> str:
        return self.operation.describe()

    def state_forwards(self, app_label: str, state: Any) -> None:
        self.operation.state_forwards(app_label, state)

    def database_forwards(self, *arguments: Any) -> None:
        self._run(self.operation.database_forwards, *arguments)

    def database_backwards(self, *arguments: Any) -> None:
        self._run(self.operation.database_backwards, *arguments)

    def _run(self, change: Any, app_label: str, editor: Any, old: Any, new: Any) -> None:
        table = old.apps.get_model(app_label, self.operation.model_name)._meta.db_table
        counters = []
        if editor.connection.vendor == "sqlite":
            with editor.connection.cursor() as cursor:
                cursor.execute("SELECT name, seq FROM sqlite_sequence WHERE name = %s", [table])
                counters = cursor.fetchall()
        change(app_label, editor, old, new)
        for counter in counters:
            editor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            editor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", counter)
