"""Which tests run on which database.

The run on SQLite notes each test's SQL statements. With `--after-sqlite`, PostgreSQL then gets
the tests that rest on its own behaviour, and as few others as run each statement at least once.
"""

import re
from collections import Counter
from functools import lru_cache
from unittest.mock import patch
from zlib import crc32

import pytest
from django.conf import settings
from django.db.backends.utils import CursorWrapper

NOTES = "firmspace/statements"  # in pytest's cache. By test: how many it ran, and their shapes
# The guarantees rest on locks and transactions, in which the databases differ most.
ALWAYS = re.compile(
    r"tests/(backups|chaos|compatibility|core|crash|events|rules/(engine|outside))/"
)
QUERY = re.compile(r"\(*(SELECT|INSERT|UPDATE|DELETE|WITH) ")
VALUES = re.compile(r"(\b\d+\b|%s|\bNULL\b)(, (\d+\b|%s|NULL\b))*")
ROWS = re.compile(r"(\(\?\))(, \1)+")

notes = {}


def pytest_addoption(parser):
    parser.addoption(
        "--after-sqlite",
        action="store_true",
        help="leave out the tests that check nothing more on a second database",
    )


@lru_cache(500)
def shape_of(statement):
    """The same whatever its values, and however many. Savepoints and the like are all one."""
    if not QUERY.match(statement):
        return 0
    return crc32(ROWS.sub(r"\1", VALUES.sub("?", statement)).encode())


def covering(noted, chosen):
    """`chosen`, and enough further tests of `noted` for all its shapes. Short ones come first."""
    runs = Counter(shape for test in chosen if test in noted for shape in noted[test][1])
    further = []
    for test in sorted(noted, key=lambda test: (noted[test][0], test)):
        if not all(runs[shape] for shape in noted[test][1]):
            further.append(test)
            runs.update(noted[test][1])
    for test in further[::-1]:  # one that was taken later may have made it needless
        if all(runs[shape] > 1 for shape in noted[test][1]):
            further.remove(test)
            runs.subtract(noted[test][1])
    return {*chosen, *further}


def second_run(items, noted):
    items = list(filter(depends_on_database, items))
    chosen = {item.nodeid for item in items if item.nodeid not in noted or always_runs(item)}
    return covering({i.nodeid: noted[i.nodeid] for i in items if i.nodeid in noted}, chosen)


def depends_on_database(item):
    if item.get_closest_marker("any_database") or "browser" in item.fixturenames:
        return False
    marked = any(map(item.get_closest_marker, ["each_database", "django_db"]))
    return marked or "django_db_setup" in item.fixturenames


def always_runs(item):
    has_processes = "children" in item.fixturenames  # whose statements nobody notes
    return has_processes or item.get_closest_marker("each_database") or ALWAYS.match(item.nodeid)


def pytest_collection_modifyitems(config, items):
    wanted = {item.nodeid for item in items}
    own = {item.nodeid for item in items if item.get_closest_marker("postgres")}
    if not settings.ON_POSTGRES:
        wanted -= own
    elif config.getoption("after_sqlite"):
        wanted = own | second_run(items, config.cache.get(NOTES, {}))
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in wanted])
    items[:] = [item for item in items if item.nodeid in wanted]


@pytest.fixture(autouse=not settings.ON_POSTGRES)
def _statements_are_noted(request):
    statements, execute = Counter(), CursorWrapper._execute

    def note_and_execute(cursor, statement, *rest):
        statements[shape_of(statement)] += 1
        return execute(cursor, statement, *rest)

    with patch.object(CursorWrapper, "_execute", note_and_execute):  # in all threads
        yield
    request.node.user_properties.append((NOTES, [statements.total(), list(statements)]))


def pytest_runtest_logreport(report):
    if noted := dict(report.user_properties).get(NOTES):
        notes[report.nodeid] = noted


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    is_a_worker = hasattr(config, "workerinput")  # which has seen only its own tests
    if notes and not is_a_worker and hasattr(config, "cache"):
        config.cache.set(NOTES, notes)
    if config.getoption("after_sqlite") and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK  # a selection of tests may need no second run
