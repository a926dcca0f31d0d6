from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from firmspace.keys import new_key, replace_keys
from firmspace.outbound.secrets import encrypt_again, keys
from firmspace.site.management.base import FirmspaceCommand, Report


class Command(FirmspaceCommand):
    help = "Encrypt all stored passwords and webhook secrets with a new key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--forget-old",
            action="store_true",
            help="make no new key, and drop all but the newest; older backups need the others",
        )

    def run(self, **options: Any) -> Report:
        forget, in_file = options["forget_old"], not settings.ENCRYPTION_KEYS
        if forget and not in_file:
            raise CommandError("Remove the old keys from FIRMSPACE_ENCRYPTION_KEYS yourself.")
        if in_file and not forget:
            replace_keys(settings.ENCRYPTION_KEY_FILE, [new_key(), *keys()])
        counts = encrypt_again()
        if counts["unreadable"]:
            raise CommandError(
                f"No key fits {counts['unreadable']} of the stored secrets. "
                "Put their key back, or set them anew in the admin, and run this again."
            )
        if forget:
            replace_keys(settings.ENCRYPTION_KEY_FILE, keys()[:1])
        text = f"Secrets encrypted with the newest key: {counts['encrypted']}."
        return Report(text, {"encrypted": counts["encrypted"], "keys": len(keys())})
