"""A frozen release. Its files are never edited."""

import json
import sqlite3
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name("releases")
SECRET_KEY = "a sample key that signs only sample data"
ENCRYPTION_KEY = urlsafe_b64encode(b"a sample key, for all to be seen").decode()


@dataclass(frozen=True)
class Release:
    folder: Path

    def __str__(self):
        return self.folder.name

    def read(self, name):
        return json.loads((self.folder / f"{name}.json").read_bytes())

    def python_names(self):
        """Those of 0.1.0 were read from its commit later, and so stand beside its folder."""
        beside = self.folder.with_name(f"{self}-python.json")
        return json.loads(beside.read_bytes()) if beside.exists() else self.read("python")

    def database(self):
        """A copy in memory."""
        copy = sqlite3.connect(":memory:")
        copy.executescript((self.folder / "database.sql").read_bytes().decode())
        return copy


RELEASES = [Release(folder) for folder in sorted(FOLDER.iterdir()) if folder.is_dir()]
