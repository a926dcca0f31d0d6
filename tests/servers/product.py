"""`manage.py` as a user runs it: a process of its own, configured only by its environment."""

import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.servers.forks import Fork
from tests.servers.programs import wait_until

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
PATIENCE = 120  # seconds; only keeps a broken test from hanging


def installation(folder, **extra):
    """The environment of an installation that shares nothing with the test's database."""
    ours = ("FIRMSPACE_", "DATABASE_URL", "DJANGO_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return inherited | {"FIRMSPACE_DATA_DIR": str(folder)} | extra


def manage(env, *arguments):
    """Runs a command to its end, in a fork. `Served` starts an interpreter of its own."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "stdout"), Path(folder, "stderr")
        process = Fork(env, _manage, arguments, files)
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, status, *(file.read_text() for file in files))


def _manage(arguments, files):
    for number, file in enumerate(files, start=1):
        with file.open("w") as stream:
            os.dup2(stream.fileno(), number)
    sys.argv = [MANAGE[1], *arguments]
    runpy.run_path(MANAGE[1], run_name="__main__")


def cause(done):
    """The one line with which a command refused."""
    assert done.returncode != 0
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    return line


class Served:
    """`serve` or `demo`, from the moment it has printed its address."""

    def __init__(self, env, *arguments):
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*MANAGE, *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=subprocess.STDOUT,
        )

    @property
    def output(self):
        return Path(self.log.name).read_text()

    def __enter__(self):
        try:
            self.url = wait_until(self._address, PATIENCE)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        try:
            self.process.terminate()
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.log.close()

    def printed(self, label):
        return re.search(rf"{label} +(\S+)", self.output)[1]

    def _address(self):
        assert self.process.poll() is None, self.output
        found = re.search(r"(https?://\S+)/\s", self.output)
        return found and found[1]
