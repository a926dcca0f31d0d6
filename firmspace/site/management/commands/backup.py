from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from firmspace.backups.schema import Schema
from firmspace.backups.writing import back_up
from firmspace.site.management.base import FirmspaceCommand, Report, sigterm_as_exit


class Command(FirmspaceCommand):
    help = "Write all data and the keys to one file. Firmspace may be running."
    needs_schema = False  # an older one will do: before migrating is when a backup matters

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self, **options: Any) -> Report:
        path, schema = options["file"], Schema.of_database()
        if not schema.applied:
            raise CommandError("The database is empty. Check FIRMSPACE_DATA_DIR and DATABASE_URL.")
        with sigterm_as_exit():
            manifest = back_up(schema, path)
        return Report(
            f"Wrote {path}. Keep it secret: it holds all data and the keys to stored passwords.",
            {"file": str(path), "format": manifest.format, "made_at": manifest.made_at.isoformat()},
        )
