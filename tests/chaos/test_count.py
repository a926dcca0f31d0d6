"""Each count can be other than zero."""

import pytest

from tests.chaos.count import Case, Cases, breaches, given_up
from tests.chaos.runs import Way

SENT = Case("e-mail", wanted=True, effects=1, confirmed=True, status="succeeded", in_inbox=False)
NOTHING = {"effects": 0, "confirmed": False}
UNSEEN = "unknown or failed, and not in the inbox"


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, []),
        (NOTHING | {"wanted": False, "status": "skipped"}, []),
        ({"status": "unknown", "in_inbox": True}, []),
        (NOTHING | {"status": "unknown", "in_inbox": True}, []),
        (NOTHING | {"status": "failed", "in_inbox": True}, []),
        ({"effects": 2}, ["duplicates"]),
        ({"confirmed": False}, ["false successes"]),
        (NOTHING, ["lost", "false successes"]),
        (NOTHING | {"status": "skipped"}, ["lost"]),
        (NOTHING | {"status": None}, ["lost", "never ended"]),
        (NOTHING | {"status": "failed", "in_inbox": True, "kind": "task"}, ["lost"]),
        (NOTHING | {"status": "unknown"}, ["lost", UNSEEN]),
        ({"status": "unknown"}, [UNSEEN]),
        ({"status": "failed", "in_inbox": True}, ["false failures"]),
        ({"wanted": False}, ["acted for a deal that had moved on"]),
        ({"status": "running"}, ["never ended"]),
    ],
)
def test_what_counts_as_a_breach(changes, found):
    counted = breaches(Cases(enumerate([SENT, *[SENT._replace(**changes)] * 3])))

    assert {name: of.total() for name, of in counted.items() if of} == dict.fromkeys(found, 3)


def test_an_engine_that_gives_up_early_or_on_most_is_found_out():
    def found(cases, refusals):
        return [len(cases) for cases in given_up(Cases(enumerate(cases)), refusals).values()]

    failed = SENT._replace(**NOTHING, status="failed", in_inbox=True)

    assert found([SENT, failed], refusals=1) == [0, 0]
    assert found([SENT, failed._replace(retries_left=False)], refusals=0) == [0, 0]
    assert found([SENT, failed], refusals=0) == [1, 0]
    assert found([SENT, failed, failed], refusals=2) == [0, 1]


def way(*keys, status="finished", reply=None, wanted=True, **ended):
    return Way("deal-1", wanted, reply, status, {key: ended.get(key, "succeeded") for key in keys})


REST = "if", "mail", "hook", "last"


@pytest.mark.parametrize(
    ("taken", "is_astray"),
    [
        (way("wait", "silent", *REST), False),
        (way("wait", "silent", *REST, reply="late"), False),
        (way("wait", "replied", *REST, reply="late"), False),
        (way("wait", "silent", "if", "mail", mail="unknown", status="blocked"), False),
        (way("wait", "silent", "if", "mail", "rescue", mail="failed", status="failed"), False),
        (way(status=None, wanted=False), False),
        (way(status=None), True),
        (way("wait", "silent", *REST, reply="early"), True),
        (way("wait", "replied", *REST), True),
        (way("wait", "replied", "silent", *REST, reply="late"), True),
        (way("wait", "silent", *REST, mail="unknown"), True),
        (way("wait", "silent", "if", "mail", status="running"), True),
        (way("wait", "silent", *REST, wanted=False), True),
    ],
)
def test_what_counts_as_a_run_that_went_astray(taken, is_astray):
    assert taken.is_astray == is_astray
