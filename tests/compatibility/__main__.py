"""Freeze the checkout as a release, which all later code must stay compatible with."""

import argparse
import os
import tomllib
from pathlib import Path

import django

from firmspace.isolation import use_temporary_data
from tests.compatibility.release import ENCRYPTION_KEY, FOLDER, ROOT, SECRET_KEY

version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
parser = argparse.ArgumentParser(prog="python -m tests.compatibility", description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default=FOLDER / version)
parser.add_argument("--replace", action="store_true", help="only until the version is published")
options = parser.parse_args()
if options.folder.exists() and not options.replace:
    parser.exit(1, f"{options.folder} exists. Raise the version, or add --replace.\n")

use_temporary_data("firmspace-freeze-")
os.environ.update(
    DJANGO_SETTINGS_MODULE="firmspace.settings",
    FIRMSPACE_SECRET_KEY=SECRET_KEY,
    FIRMSPACE_ENCRYPTION_KEYS=ENCRYPTION_KEY,
    FIRMSPACE_LOG_LEVEL="error",
)
django.setup()

from tests.compatibility.freezing import freeze  # noqa: E402

freeze(options.folder)
print(f"Froze {version} in {options.folder}.")
