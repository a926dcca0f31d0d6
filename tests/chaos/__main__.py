"""Runs jobs while workers, Redis, the database and the receivers fail, and counts what arrived."""

import argparse
import os
import sys
import time
from contextlib import ExitStack

import django
import pytest
from django.conf import settings
from django.core.management import call_command

from firmspace.isolation import use_temporary_data
from tests.servers.postgres import Postgres
from tests.servers.programs import unwind_when_stopped

JOBS_A_ROUND = 2000


def positive(text):
    if (number := int(text)) < 1:
        raise ValueError
    return number


class RoomyPostgres(Postgres):
    """Set up for a million jobs, and for a connection from each caller of each process."""

    SETTINGS = "-c max_connections=600 -c shared_buffers=1GB -c max_wal_size=4GB -c jit=off"

    def _run(self, program, *arguments):
        more = ("-o", self.SETTINGS, "-t", "300") if arguments[0] == "start" else ()
        super()._run(program, *arguments, *more)


def parse():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    for name, default, meaning in (
        ("jobs", 10_000, "of rules; those of workflows and the CRM come on top"),
        ("companies", 5, "two or more; the connected one comes on top"),
        ("workflow-every", 2, "every nth deal starts a workflow"),
        ("crm-every", 5, "every nth deal causes writes to the CRM"),
        ("cron", 1, "seconds from one sweep to the next"),
        ("minutes", 30, "then it adds no more work, counts, and fails"),
    ):
        meaning += "; default: %(default)s"
        parser.add_argument(f"--{name}", type=positive, default=default, metavar="N", help=meaning)
    parser.add_argument(
        "--rules",
        type=positive,
        nargs=5,
        default=[1] * 5,
        metavar=("TASKS", "NOTES", "MAILS", "PLAIN", "DEDUPLICATED"),
        help="how many rules of each kind a company has; default: one of each",
    )
    parser.add_argument(
        "--rounds", type=positive, metavar="N", help="of faults; default: one for 2,000 jobs"
    )
    parser.add_argument(
        "--at-once", type=positive, metavar="N", help="calls to one receiver; default: as shipped"
    )
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--only", metavar="FAULT", help="one fault, named as in the report")
    parser.add_argument(
        "--sabotage", action="store_true", help="remove the claim's condition, to see it fail"
    )
    options = parser.parse_args()
    if options.companies < 2:
        parser.error("one company must log in with a password, and another with OAuth")
    options.rounds = options.rounds or max(1, options.jobs // JOBS_A_ROUND)
    return options


def main():
    options = parse()
    options.began = time.monotonic()
    unwind_when_stopped()
    use_temporary_data("firmspace-chaos-")
    os.environ["DJANGO_SETTINGS_MODULE"] = "firmspace.settings"
    with ExitStack() as stack:
        postgres = stack.enter_context(RoomyPostgres()) if options.database == "postgres" else None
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
