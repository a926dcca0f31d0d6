from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from firmspace.companies.models import User
from firmspace.core.text import storable
from firmspace.people.passwords import set_password_link
from firmspace.site.management.base import FirmspaceCommand, Report


class Command(FirmspaceCommand):
    help = "Print a link with which a person sets a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def run(self, **options: Any) -> Report:
        try:
            link = set_password_link(User.objects.get_by_natural_key(storable(options["email"])))
        except User.DoesNotExist:
            raise CommandError(f"There is no account for {options['email']!r}.") from None
        return Report(link, {"link": link})
