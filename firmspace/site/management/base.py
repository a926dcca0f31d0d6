"""What all our commands share: `--json`, a ready database, and one line for what went wrong."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import DatabaseError

from firmspace.backups.schema import Schema
from firmspace.companies.models import Company
from firmspace.core.text import is_storable


@dataclass(frozen=True, slots=True)
class Report:
    """A command's result, for people and for scripts."""

    text: str
    data: dict[str, Any]
    failure: str = ""  # why the command exits with 1 once it has reported


class FirmspaceCommand(BaseCommand):
    """Subclasses implement `run`, and raise `CommandError` or `ValidationError` to refuse."""

    requires_system_checks = ()
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--no-color", "--force-color"),
    }
    needs_schema = True
    migrates = False  # otherwise the command refuses a database that is out of date
    reports = True  # otherwise it has no --json
    option_of_field: dict[str, str] = {}  # where the names differ

    def run(self, **options: Any) -> Report | None:
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        if self.reports:
            parser.add_argument("--json", action="store_true", help="print one JSON object")

        def error_without_usage(message: str) -> NoReturn:
            parser.exit(2, f"{parser.prog}: {_single_line(message)}\n")

        if parser.called_from_command_line:
            parser.error = error_without_usage  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with database_errors_explained():
                if self.needs_schema:
                    require_schema(migrate=self.migrates)
                report = self.run(**options)
        except ValidationError as error:
            raise CommandError(_single_line(self._explain(error))) from error
        if report:
            self.stdout.write(json.dumps(report.data) if options["json"] else report.text)
            if report.failure:
                raise CommandError(report.failure)

    def _explain(self, error: ValidationError) -> str:
        causes = []
        for field, errors in error.update_error_dict({}).items():
            option = self.option_of_field.get(field, field)
            prefix = "" if field == NON_FIELD_ERRORS else f"--{option}: "
            causes.append(prefix + " ".join(ValidationError(errors).messages))
        return " ".join(causes)


@contextmanager
def database_errors_explained() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise CommandError(_single_line(f"The database cannot be used: {error}")) from error


def require_schema(*, migrate: bool = False) -> None:
    if Schema.of_database().is_current:
        return
    if not migrate:
        raise CommandError(
            "The database is empty or out of date. "
            "Run `firmspace setup`, or after an upgrade `firmspace migrate`."
        )
    call_command("migrate", interactive=False, verbosity=0)


def require_redis() -> None:
    if not settings.REDIS_URL:
        raise CommandError("Set REDIS_URL, for example to redis://localhost:6379/0.")


def company_named(slug: str) -> Company:
    if is_storable(slug) and (company := Company.objects.filter(slug=slug).first()):
        return company
    raise CommandError(f"There is no company with the slug {slug!r}.")


@contextmanager
def sigterm_as_exit() -> Iterator[None]:
    """Unwind instead of dying, so that calls under way finish and are recorded."""

    def leave(number: int, frame: object) -> NoReturn:
        raise SystemExit("Stopped by SIGTERM. The rest is left for the next run.")

    before = signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _single_line(text: str) -> str:
    return " ".join(text.split())
