from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from firmspace.backups.restoring import restore
from firmspace.site.management.base import FirmspaceCommand, Report


class Command(FirmspaceCommand):
    help = "Bring back a backup, with every company stopped. Stop Firmspace first."
    needs_schema = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--replace", action="store_true", help="even if there is data; it is backed up first"
        )

    def run(self, **options: Any) -> Report:
        try:
            done = restore(options["file"], replace=options["replace"])
        except OSError as error:
            where = error.filename or options["file"]
            raise CommandError(f"Nothing was restored. {where}: {error.strerror}.") from error
        lines = [
            f"Restored the backup of {done.made_at:%Y-%m-%d %H:%M} UTC.",
            f"Jobs that may have been sent since, and now wait in the inbox: {done.unknown_jobs}.",
            "Every company is stopped. Its owner must confirm the next document numbers.",
        ]
        if done.replaced_data:
            lines.append(f"The data that was here is in {done.replaced_data}.")
        data = {
            "made_at": done.made_at.isoformat(),
            "unknown": done.unknown_jobs,
            "replaced": done.replaced_data and str(done.replaced_data),
            "warnings": done.warnings,
        }
        return Report("\n".join(lines + done.warnings), data)
