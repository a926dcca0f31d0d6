"""A program that was written against a release still finds all that it imports."""

import re
import socket
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pytest
from rq.utils import import_attribute

from firmspace import legacy
from firmspace.runtime.workers import wakeups
from rules.actions import params
from rules.actions.local.add_note import AddNote
from rules.engine.queue import claim, due
from tests.compatibility import python_names
from tests.compatibility.release import RELEASES, ROOT


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_every_public_name_is_still_importable_and_takes_the_same_arguments(release):
    assert list(python_names.breaks(release.python_names())) == []


@pytest.mark.parametrize(
    ("then", "complaint"),
    [
        ({"rules.nowhere": {}}, "rules.nowhere is gone"),
        ({"rules.models": {"Nothing": None}}, "rules.models.Nothing is gone"),
        ({"rules.models": {"Rule": {"fly": "self"}}}, "rules.models.Rule.fly is gone"),
        (
            {"rules.models": {"Rule": {"listed": "firm"}}},
            "rules.models.Rule.listed no longer takes (firm)",
        ),
    ],
)
def test_a_lost_name_is_noticed(then, complaint):
    assert list(python_names.breaks(then)) == [complaint]


@pytest.mark.parametrize(
    ("function", "fits"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a=0, b=1, d=3, *, c=2, e=4: None, True),
        (lambda a, b=1, c=2: None, True),
        (lambda a, b, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda b, a=1, *, c=2: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_arguments_may_be_added_but_not_lost_renamed_or_demanded(function, fits):
    assert python_names.takes(function, "a, b=, *, c=") == fits


def imported_afresh(monkeypatch, name):
    monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.deprecated_call(match=f"{name} has moved to"):
        return import_module(name)


def test_an_old_module_warns_and_serves_the_very_same_objects(monkeypatch):
    old = imported_afresh(monkeypatch, "rules.engine.claim")

    assert (old.pick, old.due_jobs) == (claim.pick, due.due_jobs)
    assert {"pick", "due_jobs"} <= set(old.__all__)
    assert not hasattr(old, "never_there")


def test_patching_an_old_name_reaches_the_code_that_runs(monkeypatch):
    imported_afresh(monkeypatch, "rules.engine.claim")

    with patch("rules.engine.claim.BATCH", 3):
        assert due.BATCH == 3
    assert due.BATCH == 25
    with monkeypatch.context() as patcher:
        patcher.setattr("rules.engine.claim.BATCH", 4)
        with patch("rules.engine.claim.BATCH", 5):
            assert due.BATCH == 5
        assert due.BATCH == 4
    assert due.BATCH == 25


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_star_import_has_the_renamed_members():
    exec("from firmspace.assistant.tools import *", names := {})

    assert {"Write", "SendEmail", "MoveDeal", "TOOLS"} <= set(names)


def test_a_renamed_member_of_a_module_that_stayed_warns():
    with pytest.deprecated_call(match=r"params\.Message has moved to .*\.MessageField"):
        assert params.Message is params.MessageField


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["sweep", "call"])
def test_rq_finds_the_jobs_that_the_first_release_left_in_redis(name):
    assert import_attribute(f"firmspace.site.workers.hints.{name}") is getattr(wakeups, name)


def test_what_a_manual_or_a_migration_names_stays_a_real_module():
    migrations = "".join(path.read_text() for path in ROOT.glob("[fjr]*/**/migrations/*.py"))
    named = {
        *re.findall(r"^import ((?:firmspace|rules)\S+)", migrations, re.MULTILINE),
        *(f"firmspace.companies.{name}" for name in ("actor", "paging", "search", "spreadsheets")),
        *(f"rules.actions.{name}" for name in ("base", "params", "situation", "verdicts")),
        *("firmspace.events.forms", "firmspace.events.once", "firmspace.mail.requesting"),
    }

    assert [name for name in named if not Path(find_spec(name).origin or "").is_file()] == []


def test_no_old_name_is_given_to_new_code():
    paths = [ROOT / name.replace(".", "/") for name in legacy.MODULES]

    assert [p for p in paths if p.with_suffix(".py").exists() or any(p.glob("*.py"))] == []


def test_an_action_that_overrides_foresee_still_shows_its_effect():
    class Old(AddNote):
        def foresee(self, proposal, facts):
            facts.append(proposal)

    Old().simulate("effect", facts := [])
    assert (facts, Old().shows_in_facts, AddNote().shows_in_facts) == (["effect"], True, False)


def test_the_old_pool_returns_a_socket_unless_the_other_side_has_left(monkeypatch):
    pool = imported_afresh(monkeypatch, "firmspace.outbound.pool").Pool()
    monkeypatch.setattr("firmspace.outbound.pool.IDLE_SECONDS", 3600)
    ours, theirs = socket.socketpair()

    pool.keep("here", ours)
    assert [pool.take(target) for target in ("there", "here", "here")] == [None, ours, None]
    pool.keep("here", ours)
    theirs.close()
    assert (pool.take("here"), ours.fileno()) == (None, -1)
