import gc
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
import time_machine
from _pytest import runner
from django.conf import settings
from django.contrib.contenttypes.management import create_contenttypes
from django.db.models.signals import post_migrate
from django.test import TransactionTestCase
from django.utils import translation

from tests.crash.children import Children
from tests.emptying import empty_database
from tests.firm import Firm
from tests.servers.postgres import Postgres

pytest_plugins = ["tests.databases", "tests.servers.fixtures"]

BERLIN = ZoneInfo("Europe/Berlin")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    gc.freeze()  # what is imported stays, so the collector need not look at it again


def pytest_runtest_protocol(item, nextitem):
    return runner.pytest_runtest_protocol(item, nextitem)


# CPython maps 16 kB for its frames at a time, and unmaps them on the way back. Beneath one huge
# frame it has room for all of a test's, which spares page tests a twentieth of their time.
pytest_runtest_protocol.__code__ = pytest_runtest_protocol.__code__.replace(co_stacksize=2**17)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with ExitStack() as stack:
        if settings.ON_POSTGRES:  # statistics must not come in the middle of a test
            server = stack.enter_context(Postgres(autovacuum=False))
            settings.DATABASES["default"]["PORT"] = server.port
        yield


@pytest.fixture(scope="session")
def django_db_keepdb():
    """It goes with its folder or its server."""
    return True


@pytest.fixture(scope="session", autouse=True)
def _quick_emptying():
    with patch.object(TransactionTestCase, "_fixture_teardown", lambda _: empty_database()):
        yield


@pytest.fixture(autouse=True)
def _english():
    with translation.override("en"):
        yield


@pytest.fixture
def firm(transactional_db):
    """Commits are real, because immediate rules run after them and foreign keys are checked."""
    return Firm("acme")


@pytest.fixture
def outsider(transactional_db):
    return Firm("other")


@pytest.fixture
def children(transactional_db):
    with Children() as started:
        yield started


class Clock:
    def __init__(self, traveller):
        self.traveller = traveller

    def set(self, moment):
        """An ISO time; without an offset, in Berlin."""
        moment = datetime.fromisoformat(moment)
        self.traveller.move_to(moment.replace(tzinfo=moment.tzinfo or BERLIN).timestamp())

    def advance(self, **span):
        self.traveller.shift(timedelta(**span))


@pytest.fixture
def clock():
    """Stands still at Monday, 1 March 2027, 09:00 in Berlin, until it is moved."""
    start = datetime(2027, 3, 1, 9, tzinfo=BERLIN).timestamp()
    with time_machine.travel(start, tick=False) as traveller:
        yield Clock(traveller)


@pytest.fixture(autouse=True)
def _no_nudge_is_throttled(monkeypatch):
    """Companies of different tests share ids."""
    monkeypatch.setattr("rules.views.journal._not_before", {})


@pytest.fixture(autouse=True)
def _nobody_has_saved_lately(monkeypatch):
    """Or the size of a batch would depend on how long ago a test made a request."""
    monkeypatch.setattr("firmspace.core.turns.LATELY", 0)
    Path(f"{settings.DATABASES['default']['NAME']}-people").unlink(missing_ok=True)


@pytest.fixture
def owner_client(client, firm):
    client.force_login(firm.owner)
    return client


@pytest.fixture(scope="session", autouse=True)
def _no_permissions():
    """Django would make its permissions anew after every migration; the product uses none."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
