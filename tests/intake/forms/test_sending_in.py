import random
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from urllib.parse import quote

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from firmspace.companies.configuration import configure
from firmspace.intake.forms.entry import HONEYPOT
from firmspace.intake.forms.service import forms
from firmspace.intake.models import Submission, Tally
from tests.intake.forms.samples import (
    TYPED,
    TYPED_FIELDS,
    follow_recipe,
    heard,
    inquiry_form,
    link_to,
    send,
)


@pytest.fixture
def form(firm, clock):
    return inquiry_form(firm, *TYPED_FIELDS)


def test_answers_arrive_with_their_types(firm, form):
    typed = {"size": "1,200.5", "start": "2027-04-01", "work": "Wall & door", "news": "on"}
    reply = send(form, name=" Two\r\nLines ", message="One\r\nTwo", unasked="x", **typed)
    send(form, news="0")

    assert (reply.status_code, reply["Location"]) == (303, f"/f/{form.key}/?sent")
    assert heard(firm) == [
        TYPED
        | typed
        | {"name": "Two Lines", "message": "One\nTwo", "phone": "", "size": 1200.5, "news": True},
        TYPED | {"phone": "", "size": None, "start": None, "work": "", "news": False},
    ]


def test_it_speaks_the_companys_language_and_needs_no_cookie(firm, form, client):
    configure(firm.actor, language="de")
    page = client.get(form.url, headers={"Accept-Language": "en"})
    send(form, size="1.200,5", start="01.04.2027")

    assert '<html lang="de">' in page.text and "Absenden" in page.text
    assert not page.cookies and "<script" not in page.text
    assert "X-Frame-Options" not in page and "frame-anc" not in page["Content-Security-Policy"]
    assert (heard(firm)[0]["size"], heard(firm)[0]["start"]) == (1200.5, "2027-04-01")


def test_a_wrong_entry_comes_back_with_its_message_and_all_that_was_typed(firm, form):
    wrong = {"email": "no address", "phone": "call <me>", "size": "many", "start": "2027-02-30"}
    reply = send(form, work="Roof", news="on", **wrong)

    assert (reply.status_code, reply.text.count('aria-invalid="true"')) == (422, 4)
    assert "Enter a valid e-mail address." in reply.text and "<me>" not in reply.text
    assert all(text in unescape(reply.text) for text in (TYPED | wrong).values())
    assert '"Roof" selected' in reply.text and " checked" in reply.text
    assert not firm.all(Submission)


@pytest.mark.each_database
def test_a_double_click_makes_one_event_and_a_later_repeat_another(firm, form, clock):
    """Case 63."""

    def click(_number):
        try:
            return Client().post(form.url, TYPED).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(click, range(4))) == [303] * 4
    assert len(heard(firm)) == 1
    clock.advance(minutes=10)
    send(form)
    assert len(heard(firm)) == 2


def test_without_an_address_two_visitors_may_say_the_same(firm, clock):
    poll = inquiry_form(firm, fields=TYPED_FIELDS)
    for sender in ("192.0.2.1", "192.0.2.1", "192.0.2.2"):
        send(poll, sender, work="Roof")
    assert len(heard(firm)) == 2


def test_an_idempotency_key_says_what_is_a_repeat(firm, form, clock):
    for key in "aab":
        send(form, headers={"Idempotency-Key": key})
    clock.advance(days=1)
    send(form, headers={"Idempotency-Key": "a"})
    assert len(heard(firm)) == 2


def test_a_bot_is_thanked_like_anyone_and_nothing_is_kept(firm, form):
    """Case 63."""
    bot = send(form, **{HONEYPOT: "cheap pills"})
    assert not firm.all(Submission) and not heard(firm)
    assert (bot.status_code, bot["Location"]) == (303, send(form)["Location"])


def test_a_flood_from_one_sender_is_refused_and_others_get_through(firm, form, clock):
    """Case 63."""
    statuses = [send(form, message=n).status_code for n in range(999)]
    clock.advance(seconds=20)
    with CaptureQueriesContext(connection) as queries:
        last = send(form, message="The last try")

    assert statuses == [303] * 10 + [429] * 989
    assert (last["Retry-After"], len(queries)) == ("40", 3)
    assert "The last try" in last.text
    assert send(form, "192.0.2.2").status_code == 303
    clock.advance(seconds=40)
    assert send(form, message="The last try").status_code == 303
    assert "192.0.2" not in str(list(firm.all(Tally).values()))


def test_an_ipv6_network_is_one_sender_and_a_header_makes_no_other(firm, clock):
    form = inquiry_form(firm, sender_limit=1)
    senders = ["2001:db8::1", "2001:db8::2", "2001:db8:1::1", "::ffff:192.0.2.1", "192.0.2.1"]
    replies = [send(form, each, {"X-Forwarded-For": each}) for each in [*senders, "::ffff:1.2.3.4"]]
    assert [reply.status_code for reply in replies] == [303, 429, 303, 303, 429, 303]
    assert send(form, headers={"X-Forwarded-For": "192.0.2.9"}).status_code == 429


def test_one_sender_gets_half_the_hour_and_a_refused_entry_can_be_sent_later(firm, clock):
    form = inquiry_form(firm, sender_limit=1, hourly_limit=4)
    statuses = []
    for number, sender in enumerate("1112223"):
        statuses.append(send(form, f"192.0.2.{sender}", message=number).status_code)
        clock.advance(minutes=9)

    assert statuses == [303, 303, 429, 303, 303, 429, 429]
    send(form, "192.0.2.3", message=6)
    assert [data["message"] for data in heard(firm)] == ["0", "1", "3", "4", "6"]


def test_what_is_no_entry_is_refused_with_its_cause(firm, form, client):
    assert "100 kB" in send(form, message="x" * 100_000).text
    assert client.post(form.url, TYPED, content_type="application/json").status_code == 415
    assert client.post("/f/0123/", TYPED).status_code == 404
    forms.update(firm.actor, form, closed=True)
    assert send(form).status_code == client.get(form.url).status_code == 410
    assert not firm.all(Submission)


def test_it_leads_to_the_companys_own_page(firm, client):
    form = inquiry_form(firm, redirect_url="https://acme.example/danke")
    assert client.post(form.url, TYPED)["Location"] == "https://acme.example/danke"
    assert 'target="_top"' in client.get(form.url).text


ODD = [
    *("", " ", "\x00", "a\x00b", "\r\n", "\ud800", "‮", "😀" * 300, "x" * 10_001, "{{ 7*7 }}"),
    *("NaN", "1e999", "-0", "9" * 15, "9" * 25, "0." + "0" * 22 + "1", "١٢٣", "²", "1,2,3", "on"),
    *("0001-01-01", "9999-12-31", "2027-13-01", "a@b", "büro@bücher.example", "Roof", "%s %(x)d"),
    *("a@" + "b" * 250 + ".example", '"a"@[127.0.0.1]', "a@xn--.example", "+49 30 123", "<b>"),
]
CHARSETS = ["", "utf-8", "latin-1", "utf-16", "utf-7", "rot13", "hex", "idna", "undefined", "?"]


def odd_post(dice, names):
    chosen = dice.sample(names, dice.randint(0, 3))
    pairs = [*TYPED.items(), *((name, dice.choice(ODD)) for name in chosen)]
    raw = [(name, text.encode(errors="surrogatepass")) for name, text in pairs]
    if dice.random() < 0.5:
        kind = "application/x-www-form-urlencoded"
        body = "&".join(f"{name}={quote(text)}" for name, text in raw).encode()
    else:
        kind = "multipart/form-data; boundary=" + dice.choice(["b"] * 9 + ["", "é", "b" * 300])
        head = '--b\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
        extras = [""] * 20 + ['; filename="a"', "; name*=hex''a%20", "\r\nContent-Type: ;;="]
        extras.append("\r\nContent-Transfer-Encoding: base64")
        parts = (head.format(n, dice.choice(extras)).encode() + text + b"\r\n" for n, text in raw)
        body = b"".join(parts) + b"--b--"
    if dice.random() < 0.3:
        kind += f"; charset={dice.choice(CHARSETS)}"
    if dice.random() < 0.2:
        cut = dice.randrange(len(body))
        body = dice.choice(
            [body[:cut], body[:cut] + dice.randbytes(9) + body[cut:], b"a=1&" * 2000]
        )
    return body, kind


@pytest.mark.parametrize("confirm_email", [False, True])
@pytest.mark.each_database
def test_no_body_makes_a_server_error(firm, confirm_email, caplog):
    form = inquiry_form(firm, *TYPED_FIELDS, confirm_email=confirm_email, sender_limit=1000)
    follow_recipe(firm, form)
    send(form)
    link = link_to(firm.all(Submission).get())
    dice, client, statuses = random.Random(16 + confirm_email), Client(), set()
    names = [field["name"] for field in form.fields]

    for _round in range(300):
        body, kind = odd_post(dice, names)
        odd_link = f"/confirm/{quote(dice.choice(ODD), '', errors='surrogatepass')}/"
        for address in (form.url, dice.choice([link, link[:-5] + "/", odd_link])):
            statuses.add(client.generic("POST", address, body, kind).status_code)

    assert {303, 400, 404, 422} <= statuses and max(statuses) < 500
    assert not [record for record in caplog.records if record.name.startswith("rules")]
