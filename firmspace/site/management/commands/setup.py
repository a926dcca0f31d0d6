import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction

from firmspace.companies import tokens
from firmspace.companies.models import Company, User
from firmspace.core.validation import check_values
from firmspace.monitoring import heartbeats
from firmspace.people.founding import found_company
from firmspace.people.passwords import set_password_link
from firmspace.site.management.base import FirmspaceCommand, Report


class Command(FirmspaceCommand):
    help = "Prepare the database, and add a company with its owner."
    migrates = True
    option_of_field = {"name": "company", "email": "owner"}

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--company", required=True, metavar="NAME")
        parser.add_argument("--slug", required=True, help="a short name, for --company elsewhere")
        parser.add_argument("--owner", required=True, metavar="EMAIL")
        parser.add_argument("--timezone", default="Europe/Berlin", help="default: %(default)s")
        parser.add_argument("--language", default="en", choices=list(dict(settings.LANGUAGES)))

    def run(self, **options: Any) -> Report:
        values = {name: options[name] for name in ("slug", "timezone", "language")}
        values["name"] = options["company"].strip()
        # Before anyone types a password for nothing.
        check_values(company := Company(**values))
        if Company.objects.filter(slug=company.slug).exists():
            raise CommandError(f"The slug {company.slug!r} is already taken.")
        owner = _person(options["owner"])
        # Whoever made an unconfirmed account may not be the one whose address it has.
        needs_password = owner.pk is None or not owner.email_confirmed
        if needs_password:
            has_terminal = sys.stdin is not None and sys.stdin.isatty()
            owner.set_password(self._ask_password(owner) if has_terminal else None)
            owner.email_confirmed = True

        with transaction.atomic():
            if needs_password:
                owner.save()
            company = found_company(owner, **values)
            token = tokens.issue(company, owner, "Setup", ["*"])
            heartbeats.start_listening()

        lines = [f"Added {company}, owned by {owner.email}.", f"API token, shown once: {token}"]
        if not owner.has_usable_password():
            lines.append(f"Run `firmspace serve`, then set a password: {set_password_link(owner)}")
            if options["json"]:
                self.stderr.write(lines[-1], style_func=str)
        return Report("\n".join(lines), {"company": company.slug, "token": token})

    def _ask_password(self, owner: User) -> str:
        while True:
            try:
                password = getpass(f"Password for {owner.email}: ")
                if not password:
                    raise ValidationError("The password cannot be empty.")
                validate_password(password, owner)
                if password != getpass("Once more: "):
                    raise ValidationError("The two passwords differ.")
            except ValidationError as error:
                self.stderr.write(" ".join(error.messages))
            except (EOFError, KeyboardInterrupt):
                raise CommandError("No password was given, and nothing was added.") from None
            else:
                return password


def _person(email: str) -> User:
    """The user with this address, or a new one that is not saved yet."""
    person = User(email=email.strip().lower())
    check_values(person, ["email"])
    return User.objects.filter(email=person.email).first() or person
