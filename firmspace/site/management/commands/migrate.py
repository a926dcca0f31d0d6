from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from firmspace.backups.schema import Schema
from firmspace.backups.writing import keep_copy
from firmspace.site.management.base import database_errors_explained


class Command(migrate.Command):
    help = "Bring the database up to this version. SQLite is backed up first."

    def handle(self, *args: Any, **options: Any) -> None:
        with database_errors_explained():
            schema = Schema.of_database()  # refuses that of a newer version
        only_looks = options["plan"] or options["check_unapplied"]
        is_upgrade = schema.applied and not schema.is_current and not only_looks
        if is_upgrade and connection.vendor == "sqlite":
            copy = keep_copy(schema, "before-upgrade", f"{len(schema.applied):04d}")
            if options["verbosity"]:
                self.stdout.write(f"The data as it was is in {copy}.")
        wants_all = not (options["app_label"] or options["fake"] or options["fake_initial"])
        if wants_all and not schema.applied and not only_looks:
            with database_errors_explained():
                Schema.current().build()
            if options["verbosity"]:
                self.stdout.write("The tables have been created.")
        super().handle(*args, **options)
