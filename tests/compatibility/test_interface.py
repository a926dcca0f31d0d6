"""All that a release offered is still offered. Adding to it is free."""

import sys
from copy import deepcopy
from functools import reduce
from operator import getitem
from subprocess import run

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.compatibility import names, openapi
from tests.compatibility.errata import true_description
from tests.compatibility.release import FOLDER, RELEASES, ROOT, Release

FIRST = Release(FOLDER / "0.1.0")
GONE = object()
every_release = pytest.mark.parametrize("release", RELEASES, ids=str)


def migrations_of(release):
    applied = release.database().execute("SELECT app, name FROM django_migrations")
    ours = names.our_apps()
    return sorted(key for key in applied if key[0] in ours)


def edited(document, path, value):
    *parents, last = path.split(" > ")
    holder = reduce(getitem, parents, document := deepcopy(document))
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value(holder[last]) if callable(value) else value
    return document


@every_release
def test_the_api_still_offers_all_of_it(release):
    assert list(openapi.breaks(true_description(release), openapi.today())) == []


@every_release
def test_its_commands_variables_pages_and_rule_language_are_still_there(release):
    assert list(names.breaks(release.read("names"), names.today())) == []


@every_release
def test_its_migrations_are_still_there(release):
    assert set(migrations_of(release)) - MigrationLoader(None).disk_migrations.keys() == set()


def test_the_first_release_has_one_migration_an_app():
    assert FIRST in RELEASES
    assert {name for _, name in migrations_of(FIRST)} == {"0001_initial"}


def test_this_version_is_frozen_and_freezing_still_works(tmp_path):
    command = [sys.executable, "-m", "tests.compatibility", tmp_path / "new"]
    done = run(command, cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert Release(tmp_path / "new").read("names").keys() >= FIRST.read("names").keys()
    assert Release(FOLDER / done.stdout.split()[1]) in RELEASES


def test_a_frozen_release_is_not_overwritten_unasked(tmp_path):
    command = [sys.executable, "-m", "tests.compatibility", tmp_path]
    done = run(command, cwd=ROOT, capture_output=True, text=True)

    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "--replace" in done.stderr


@pytest.fixture(scope="module")
def rules_api():
    description = FIRST.read("openapi")
    return description | {"paths": {"/rules": description["paths"]["/api/v1/rules"]}}


GET, POST = "paths > /rules > get", "paths > /rules > post"
IN, OUT = "components > schemas > NewRule", "components > schemas > Rule"
TEXT, NULL = {"type": "string"}, {"type": "null"}
SORT = {"in": "query", "name": "sort", "schema": TEXT}


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (POST, GONE, "POST /rules is gone"),
        (f"{GET} > operationId", "rules", "has another name"),
        (f"{GET} > description", "Needs the scope `rules:write`.", "has another access"),
        (f"{GET} > parameters", lambda old: old[1:], "query:limit is gone"),
        (f"{GET} > parameters", lambda old: [*old, SORT | {"required": True}], "now required"),
        (f"{POST} > responses > 201", GONE, "reply 201 is gone"),
        (f"{IN} > properties > delay", GONE, "delay is gone"),
        (f"{IN} > properties > delay > type", "integer", "delay has another type"),
        (f"{IN} > properties > delay > format", "duration", "delay has another type"),
        (f"{IN} > properties > delay > enum", ["now"], "delay takes less"),
        (f"{IN} > properties > delay > minLength", 3, "delay takes less"),
        (f"{IN} > properties > delay > pattern", "^now$", "delay takes less"),
        (f"{IN} > properties > name > maxLength", 5, "name takes less"),
        (f"{IN} > properties > mode > enum", lambda old: old[1:], "mode takes less"),
        (f"{IN} > properties > message", TEXT, "message has another type"),
        (f"{IN} > required", lambda old: [*old, "delay"], "delay is now required"),
        (f"{OUT} > properties > name", GONE, "items [] name is gone"),
        (f"{OUT} > properties > name", {"anyOf": [TEXT, NULL]}, "name has another type"),
        (f"{OUT} > required", lambda old: old[1:], "id may be missing"),
    ],
)
def test_a_break_of_the_api_is_noticed(rules_api, path, value, complaint):
    assert complaint in "\n".join(openapi.breaks(rules_api, edited(rules_api, path, value)))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("paths > /more", {"get": {"operationId": "more", "responses": {}}}),
        (f"{GET} > parameters", lambda old: [SORT, *old]),
        (f"{IN} > properties > colour", TEXT),
        (f"{IN} > properties > name", {"anyOf": [TEXT, NULL]}),
        (f"{IN} > properties > mode > enum", lambda old: [*old, "another"]),
        (f"{IN} > required", []),
        (f"{OUT} > properties > colour", TEXT),
        (f"{OUT} > properties > stage_id", {"type": "integer"}),
    ],
)
def test_an_addition_to_the_api_passes(rules_api, path, value):
    assert list(openapi.breaks(rules_api, edited(rules_api, path, value))) == []


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("command sweep", "--drain"),
        ("command setup", "--language=de"),
        ("command restore", "FILE"),
        ("action webhook", "endpoint_id"),
        ("trigger deal.idle", "days"),
        ("the rule language", "deal.title"),
        ("the environment", "DATABASE_URL"),
        ("a token", "crm:read"),
        ("the site", "/deals/*/"),
    ],
)
def test_a_lost_name_is_noticed_and_a_new_one_passes(name, option):
    whole = FIRST.read("names")
    less = edited(whole, f"{name} > takes", lambda old: [one for one in old if one != option])
    stricter = edited(whole, f"{name} > needs", ["more"])

    assert list(names.breaks(whole, less)) == [f"{name} lost {option}"]
    assert list(names.breaks(whole, stricter)) == [f"{name} now needs more"]
    assert list(names.breaks(whole, edited(whole, name, GONE))) == [f"{name} is gone"]
    assert list(names.breaks(less, whole)) == []
