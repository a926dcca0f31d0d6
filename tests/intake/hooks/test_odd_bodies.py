"""Seeded odd bodies go all the way to a rule and the pages, and none is a server error."""

import json
from collections import Counter
from random import Random
from urllib.parse import quote

import pytest

from firmspace.events.models import Event
from rules.models import Job
from tests.intake.hooks import FORM, JSON

SEED, BODIES = 16, 300
TEXTS = [
    "",
    "id",
    "a",
    "0",
    "a.b",
    "a b",
    "a[]",
    "a[0][b]",
    "[",
    "ü😀",
    "{{ x }}",
    "<b>",
    '["\\u0000"]',
]
VALUES = [None, True, 0, -0.0, 2**70, 1e308, 5e-324, 1.5, "x" * 3000, *TEXTS]
UNSTORABLE = ["\0", "\ud800", float("nan"), float("inf"), json.loads("[" * 40 + "]" * 40)]
MULTIPART = "multipart/form-data; boundary=b"
KINDS = ["", "text/plain", "multipart/form-data", "multipart/mixed; boundary=b", "ü/;;="]
CHARSETS = ["utf-16", "latin1", "hex", "idna", "unicode_escape", "replacement", '"', "utf-7"]
CHARSETS += ["x-user-defined", "ü"]
HEADINGS = [
    "",
    '; filename="../\0x"',
    "; filename*=nonsense''%ff",
    "; filename*=utf-16''%d8",
    '; filename="&#xD800;&#0;"',
    "\r\nContent-Transfer-Encoding: base64",
    '; filename="a"\r\nContent-Transfer-Encoding: base64',
    "; filename=\"a\"\r\nContent-Type: text/plain; charset*=hex''%ff",
    "; x=" + "y" * 2000,
]


def value(random, depth=0):
    match random.randrange(2 if depth > 3 else 4):
        case 2:
            return [value(random, depth + 1) for _ in range(random.randrange(3))]
        case 3:
            return {str(leaf(random, TEXTS)): value(random, depth + 1) for _ in range(3)}
    return leaf(random, VALUES)


def leaf(random, usual):
    return random.choice(UNSTORABLE if random.random() < 0.04 else usual)


def raw(text):
    return str(text).encode(errors="surrogatepass")


def odd_request(random):
    fields = [(leaf(random, TEXTS), leaf(random, VALUES)) for _ in range(random.randrange(1, 5))]
    parts = (
        f'--b\r\nContent-Disposition: form-data; name="{name}"{random.choice(HEADINGS)}'
        f"\r\n\r\n{v}\r\n"
        for name, v in fields
    )
    body, kind = random.choice(
        [
            (json.dumps(value(random)), JSON),
            (json.dumps({"id": leaf(random, VALUES), "a": value(random)}), JSON),
            ("&".join(f"{quote(raw(name))}={quote(raw(v))}" for name, v in fields), FORM),
            ("".join(parts) + "--b--\r\n", MULTIPART),
        ]
    )
    body, cut = raw(body), random.randrange(len(body))
    match random.randrange(12):
        case 0:
            body = body[:cut]
        case 1:
            body = body[:cut] + random.randbytes(3) + body[cut:]
        case 2:
            kind = random.choice(KINDS)
        case 3:
            kind += f"; charset={random.choice(CHARSETS)}"
    return body, kind


@pytest.mark.each_database
def test_no_body_is_a_server_error(firm, shop, owner_client):
    random, statuses = Random(SEED), Counter()
    test = {"any": [{"field": "data.a", "op": op, "value": 1} for op in ("gt", "contains", "ne")]}
    shop.rule("{{ data.a|money }} {{ data.id|date }} {{ data.value.0 }}", conditions=[test])
    for number in range(BODIES):
        body, kind = odd_request(random)
        key = {"Idempotency-Key": random.choice(["ü" * 999, "1"])} if number % 20 == 0 else {}
        reply = shop.send(body, kind, **key)
        assert reply.status_code in (200, 202, 415, 422), (body, kind)
        assert reply.status_code < 400 or reply.json()["code"] == shop.outcomes()[-1]
        statuses[reply.status_code] += 1
        if number % 75 == 74:
            for page in (f"intake/hook/{shop.hook.pk}/change", "rules/rule/add"):
                assert owner_client.get(f"/admin/{page}/").status_code == 200

    assert statuses.keys() == {200, 202, 415, 422} and statuses[202] > BODIES / 3
    assert firm.all(Event).filter(type="hook.received").count() == statuses[202]
    assert set(firm.all(Job).values_list("status", flat=True)) == {"succeeded"}
