"""A short run, on the database that the other tests use."""

import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from django.conf import settings

from tests.servers.programs import find_program

pytestmark = [pytest.mark.each_database, pytest.mark.long]


def chaos(*options):
    find_program("redis-server")
    database = "postgres" if settings.ON_POSTGRES else "sqlite"
    command = [sys.executable, "-m", "tests.chaos", database, "--minutes", "15", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    print(done.stdout, done.stderr)
    return done


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="the full disk needs Linux")
def test_every_fault_hits_work_and_no_promise_breaks():
    done = chaos("--jobs", "300")

    assert (done.returncode, done.stdout.split()[-1:]) == (0, ["PASSED"])
    assert len(re.findall(r"^  1 x ", done.stdout, re.MULTILINE)) == 10
    assert int(re.search(r"(\d+) refreshes", done.stdout)[1]) > 0


def test_without_the_claims_condition_it_finds_duplicates():
    done = chaos("--jobs", "50", "--only", "receivers_misbehave", "--sabotage")

    assert (done.returncode, done.stdout.split()[-1:]) == (1, ["FAILED"])
    assert int(re.search(r"(\d+) duplicates", done.stdout)[1]) > 0
