"""Runs jobs while workers, Redis, the database and the receivers fail, and counts what arrived."""

import argparse
import os
import sys
from contextlib import ExitStack

import django
import pytest
from django.conf import settings
from django.core.management import call_command

from firmspace.isolation import use_temporary_data
from tests.servers.postgres import Postgres
from tests.servers.programs import unwind_when_stopped


def positive(text):
    if (number := int(text)) < 1:
        raise ValueError
    return number


def parse():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--jobs", type=positive, default=10_000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument(
        "--minutes", type=positive, default=30, help="then it fails; default: %(default)s"
    )
    parser.add_argument("--only", metavar="FAULT", help="one fault, named as in the report")
    parser.add_argument(
        "--sabotage", action="store_true", help="remove the claim's condition, to see it fail"
    )
    return parser.parse_args()


def main():
    options = parse()
    unwind_when_stopped()
    use_temporary_data("firmspace-chaos-")
    os.environ["DJANGO_SETTINGS_MODULE"] = "firmspace.settings"
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if options.database == "postgres" else None
        if postgres:
            os.environ["DATABASE_URL"] = postgres.url()
        django.setup()
        settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
        if not postgres:  # the crew has no queue for the write lock, and may keep us waiting
            settings.DATABASES["default"]["OPTIONS"]["timeout"] = 600
        call_command("migrate", verbosity=0)

        from tests.chaos.run import run  # needs the models

        return run(options, postgres, stack)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except pytest.skip.Exception as missing_program:
        sys.exit(f"Cannot start: {missing_program}.")
