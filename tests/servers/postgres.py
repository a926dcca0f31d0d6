import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.servers.programs import find_program, free_port


class Postgres:
    """A throw-away cluster on loopback, with the superuser `firmspace`."""

    def __init__(self, durable=False, autovacuum=True):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = find_program("initdb", *folders).resolve().parent
        self.port, self.durable, self.autovacuum = free_port(), durable, autovacuum
        self.folder = Path(tempfile.mkdtemp(prefix="firmspace-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def url(self, database="postgres"):
        return f"postgres://firmspace@127.0.0.1:{self.port}/{database}"

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "-U", "firmspace", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"
        )
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -N 200" + ("" if self.durable else " -F")
        options += "" if self.autovacuum else " -c autovacuum=off"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(command, user=self.user, cwd="/", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
