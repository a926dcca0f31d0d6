from collections.abc import Iterable
from functools import cached_property

from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

Key = tuple[str, str]  # app and migration


class NewerSchema(CommandError):
    pass


class Schema:
    """A set of migrations that this version knows. It refuses any other."""

    def __init__(self, applied: Iterable[Key], holder: str) -> None:
        self._loader, applied = MigrationLoader(None), set(applied)
        nodes = self._loader.graph.nodes
        squashed = {key for migration in nodes.values() for key in migration.replaces}
        if unknown := applied - set(nodes) - squashed:
            raise NewerSchema(
                f"{holder} is from a newer version of Firmspace: it has the migration "
                f"{'.'.join(min(unknown))}. Install that version."
            )
        self.applied = {
            key
            for key, migration in nodes.items()
            if key in applied or (migration.replaces and applied >= set(migration.replaces))
        }
        self.is_current = len(self.applied) == len(nodes)

    @classmethod
    def of_database(cls) -> "Schema":
        return cls(MigrationRecorder(connection).applied_migrations(), "The database")

    @classmethod
    def current(cls) -> "Schema":
        return cls(MigrationLoader(None).graph.nodes, "This version")

    @cached_property
    def models(self) -> dict[str, type[Model]]:
        """By table, as they were after these migrations."""
        state = self._loader.project_state(sorted(self.applied))
        apps = {app for app, _name in self.applied}
        return {
            model._meta.db_table: model
            for model in state.apps.get_models(include_auto_created=True)
            if model._meta.app_label in apps and model._meta.managed and not model._meta.proxy
        }

    def drop(self) -> None:
        cascade = " CASCADE" if connection.vendor == "postgresql" else ""
        with connection.cursor() as cursor:
            for table in [*self.models, MigrationRecorder.Migration._meta.db_table]:
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")

    def build(self) -> None:
        """In a database that has none of it, and some forty times as fast as the migrations."""
        executor = MigrationExecutor(connection)
        executor.recorder.ensure_schema()
        with connection.schema_editor() as editor:
            for model in self.models.values():
                if not model._meta.auto_created:  # those come with their owner
                    editor.create_model(model)
            for key in sorted(self.applied):
                executor.record_migration(self._loader.graph.nodes[key])
