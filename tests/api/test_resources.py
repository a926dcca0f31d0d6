"""What holds for every resource."""

import re
from functools import cache

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from firmspace.companies.tokens import SCOPES
from firmspace.site.api import api as root
from tests.api.client import Api, refusal
from tests.api.samples import SAMPLES

every = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.path)
writable = pytest.mark.parametrize(
    "sample", [sample for sample in SAMPLES if sample.body], ids=lambda sample: sample.path
)

UNSTORABLE = ["a\x00b", "\ud800", float("nan"), float("inf"), {"a": ["\x00"]}, {"\x00": 1}]
ODD = [None, True, -1, 2**63, 10**400, 1e308, "", " ", "1e999999", "x" * 100_001, [[]], {"a": {}}]


@cache
def description():
    return root.get_openapi_schema()


def operations(record_id=1):
    """(method, path, its description) of all that the API offers."""
    for path, methods in description()["paths"].items():
        for method, operation in methods.items():
            concrete = re.sub(r"{\w+}", str(record_id), path.removeprefix("/api/v1/"))
            yield method.upper(), concrete, operation


def properties(schema_name):
    return description()["components"]["schemas"][schema_name]["properties"]


def test_every_operation_needs_a_token_and_a_session_is_none(api, firm):
    browser = Client()
    browser.force_login(firm.owner)
    for method, path, _ in operations():
        assert refusal(browser.generic(method, f"/api/v1/{path}")) == (401, {}), path
        assert api.call(method, path, Authorization="Bearer fs_wrong").status_code == 401


def test_every_operation_needs_the_scope_that_it_names(firm):
    named = [scope for scope in SCOPES if scope != "*"]
    only = {scope: Api(firm, scopes=[scope]) for scope in named}
    without = {scope: Api(firm, scopes=set(named) - {scope}) for scope in named}
    for method, path, operation in operations(record_id=0):
        scope = re.search(r"Needs the scope `(.+?)`", operation["description"])[1]
        assert scope.endswith(":read" if method == "GET" else ":write")
        assert refusal(without[scope].call(method, path)) == (403, {}), path
        assert only[scope].call(method, path).status_code not in (401, 403, 500), path


@every
def test_lists_page_in_a_fixed_number_of_queries(sample, firm):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            reader.items(sample.path)
        return len(captured)

    api, reader = Api(firm), Api(firm, scopes=[f"{sample.area}:read"])
    sample.add(firm, api)
    reader.items(sample.path)  # a token's first use is noted
    before = queries()
    for _ in range(3):
        sample.add(firm, api)
    assert queries() == before

    items = api.items(sample.path)
    assert len(items) >= 4
    second_page = api.get(f"{sample.path}?limit=2&offset=1").json()
    assert second_page == {"items": items[1:3], "count": len(items)}
    assert api.get(f"{sample.path}/{items[0]['id']}").json() == items[0]


@every
def test_an_outsider_reaches_nothing(sample, api, firm, outsider):
    record_id, stranger = sample.add(firm, api), Api(outsider)
    own = f"{sample.path}/{record_id}"
    before = api.get(own).json()
    assert record_id not in [item["id"] for item in stranger.items(sample.path)]
    tried = [(method, path) for method, path, _ in operations(record_id) if path.startswith(own)]
    assert tried
    for method, path in tried:
        response = stranger.call(method, path, {})
        # An action whose body is incomplete is refused before its record is looked for.
        assert refusal(response)[0] in ((404, 422) if method == "POST" else (404,)), path
    assert api.get(own).json() == before

    ours = sample.body(firm) if sample.body else {}
    for name in [name for name in ours if name.endswith("_id")]:
        theirs = f"{sample.path}/{sample.add(outsider, stranger)}"
        refused = 422, {name: f"unknown_{name.removesuffix('_id')}"}
        assert refusal(stranger.patch(theirs, {name: ours[name]})) == refused
        body = sample.body(outsider) | {name: ours[name]}
        assert refusal(stranger.post(sample.path, body)) == refused


@every
def test_bad_paths_and_queries_are_refused(sample, api):
    for record_id in ("0", "-1", "x", "%00", 2**63, "9" * 5000):
        assert refusal(api.get(f"{sample.path}/{record_id}")) == (404, {})
    for query in ("limit=1001", "limit=-1", "limit=x", f"offset={2**63}", "mistyped=1"):
        status, fields = refusal(api.get(f"{sample.path}?{query}"))
        assert (status, list(fields)) == (422, [query.partition("=")[0]])
    listing = next(o for method, path, o in operations() if (method, path) == ("GET", sample.path))
    for name in [parameter["name"] for parameter in listing["parameters"]]:
        assert refusal(api.get(f"{sample.path}?{name}=%00")) == (422, {name: "invalid_character"})
        for value in ("", "%ff", 2**63 - 1001, 10**30, "-1"):
            assert api.get(f"{sample.path}?{name}={value}").status_code in (200, 422)


@writable
def test_a_record_is_created_changed_and_deleted(sample, api, firm):
    body = sample.body(firm)
    created = api.create(sample.path, **body)
    path, text = f"{sample.path}/{created['id']}", next(iter(body))
    assert {k: v for k, v in body.items() if k not in sample.write_only}.items() <= created.items()
    assert all(created.pop(name) for name in sample.shown_once)
    assert api.get(path).json() == created
    assert api.patch(path, created).json() == created

    changed = api.patch(path, {text: "Other"}).json()
    assert {name for name in created if changed[name] != created[name]} - {"version"} == {text}
    assert refusal(api.patch(path, {"company_id": 1})) == (422, {"company_id": "unknown_field"})
    assert api.get(path).json() == changed

    gone = api.delete(path)
    assert (gone.status_code, gone.content) == (204, b"")
    for method in ("GET", "PATCH", "DELETE"):
        assert refusal(api.call(method, path, {})) == (404, {})


@writable
def test_a_repeated_post_creates_one_record(sample, api, firm):
    body, before = sample.body(firm), len(api.items(sample.path))
    first, second = (api.post(sample.path, body, key="k") for _ in range(2))
    assert (first.status_code, second.status_code, second.json()) == (201, 201, first.json())
    assert len(api.items(sample.path)) == before + 1


@writable
@pytest.mark.each_database
def test_any_value_in_any_field_is_stored_or_refused_by_name(sample, api, firm):
    path = f"{sample.path}/{sample.add(firm, api)}"
    patch = next(o for method, p, o in operations() if (method, p) == ("PATCH", f"{sample.path}/1"))
    schema = patch["requestBody"]["content"]["application/json"]["schema"]["$ref"]
    for name in properties(schema.rpartition("/")[2]):
        for value in UNSTORABLE:
            status, fields = refusal(api.patch(path, {name: value}))
            assert (status, list(fields)) == (422, [name])
        for value in ODD:
            response = api.patch(path, {name: value})
            if response.status_code != 200:
                status, fields = refusal(response)
                assert status == 422, (name, value)
                assert name in {field.partition(".")[0] for field in fields}, (name, fields)
    assert api.get(path).status_code == 200
