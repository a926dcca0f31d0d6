"""Keeps a newly migrated database for later runs: migrating takes longer than most tests."""

import hashlib
import os
import shutil
from pathlib import Path

import django
from django.db import connection

ROOT = Path(__file__).parents[1]
SOURCES = ("[fjr]*/**/migrations/*.py", "firmspace/core/migrating.py", "requirements.txt")


class Migrated:
    """`postgres` is the tests' server, or None for SQLite."""

    def __init__(self, postgres=None):
        files = sorted(file for pattern in SOURCES for file in ROOT.glob(pattern))
        digest = hashlib.sha256(b"".join(map(Path.read_bytes, files)) + django.__version__.encode())
        self.postgres = postgres
        self.file = ROOT / ".database_cache" / f"{connection.vendor}-{digest.hexdigest()[:16]}"
        self.name = connection.creation._get_test_db_name()

    def put_in_place(self):
        if not self.file.exists():
            return
        if self.postgres:
            self.postgres.load(self.name, self.file.read_text())
        else:
            shutil.copy(self.file, self.name)

    def keep(self):
        if self.file.exists():
            return
        self.file.parent.mkdir(exist_ok=True)
        partial = self.file.with_suffix(f".{os.getpid()}")  # other workers do the same
        if self.postgres:
            partial.write_text(self.postgres.dump(self.name))
        else:
            connection.cursor().execute("VACUUM INTO %s", [str(partial)])
        partial.replace(self.file)
