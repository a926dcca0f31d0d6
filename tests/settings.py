"""The product's settings, on a throw-away data folder. TEST_DATABASE=postgres switches database."""

import os

from firmspace.isolation import use_temporary_data

use_temporary_data("firmspace-test-")

ON_POSTGRES = os.environ.get("TEST_DATABASE") == "postgres"
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = "postgres://firmspace@127.0.0.1/postgres"  # conftest adds the port

from firmspace.settings import *  # noqa: E402, F403
from firmspace.settings import DATA_DIR, DATABASES  # noqa: E402

if not ON_POSTGRES:
    # A file, so that other threads and processes can share it.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    # No test cuts the power; what a killed process has committed stays.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
WHITENOISE_AUTOREFRESH = True  # or each test's client would list all static files
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
