"""The API may grow. What a release has offered stays, and nothing more is demanded for it."""

import json

import pytest

from firmspace.site.api import api
from tests.releases import KEPT


class Description:
    """Flattened into places, such as ("get /deals", "200", "items", "[]", "title")."""

    def __init__(self, document):
        self.schemas = document["components"]["schemas"]
        self.offers, self.demands = set(), set()
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                self._read((f"{method} {path}",), operation)

    def _read(self, place, operation):
        self.offers.add((place, operation["operationId"]))
        for parameter in operation.get("parameters", []):
            self._walk((*place, parameter["in"], parameter["name"]), parameter["schema"])
            if parameter.get("required"):
                self.demands.add((place, parameter["name"]))
        bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
        for name, body in bodies.items():
            self.offers.add(((*place, name), "exists"))
            for content in body.get("content", {}).values():
                self._walk((*place, name), content["schema"])

    def _walk(self, place, schema, seen=()):
        if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in seen:
            self._walk(place, self.schemas[name], (*seen, name))
        self.offers |= {(place, x) for x in (schema.get("type"), *schema.get("enum", ())) if x}
        if place[1] == "request":
            self.demands |= {(place, field) for field in schema.get("required", ())}
        for option in schema.get("anyOf", ()):
            self._walk(place, option, seen)
        parts = schema.get("properties", {}) | (
            {"[]": schema["items"]} if "items" in schema else {}
        )
        for step, part in parts.items():
            self.offers.add(((*place, step), "exists"))
            self._walk((*place, step), part, seen)


def broken_promises(old, new):
    old, new = Description(old), Description(new)
    known = {place for place, _what in old.offers}
    demanded = {(place, field) for place, field in new.demands - old.demands if place in known}
    return (old.offers - new.offers) | demanded


def present():
    return json.loads(json.dumps(api.get_openapi_schema()))


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*.json")), ids=lambda path: path.stem)
def test_a_releases_api_is_still_offered(kept):
    assert broken_promises(json.loads(kept.read_text()), present()) == set()


def test_taking_away_and_demanding_more_are_noticed_but_adding_is_not():
    changed = present()
    schemas = changed["components"]["schemas"]
    schemas["Deal"]["properties"]["colour"] = {"type": "string"}
    assert not broken_promises(present(), changed)

    del schemas["Task"]["properties"]["done"], changed["paths"]["/api/v1/members"]
    schemas["NewDeal"]["required"].append("amount")
    assert broken_promises(present(), changed) >= {
        (("get /api/v1/tasks/{id}", "200", "done"), "boolean"),
        (("get /api/v1/members",), "list_members"),
        (("post /api/v1/deals", "request"), "amount"),
    }
