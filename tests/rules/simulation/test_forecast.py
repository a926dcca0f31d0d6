from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from firmspace.companies.configuration import configure
from firmspace.core.actor import Actor
from firmspace.crm.models import Task
from firmspace.crm.services import contacts
from firmspace.mail.incoming.filing import ReceivedMessages
from firmspace.outbound.models import Dependency
from rules.engine.sweep import drain
from rules.models import Intervention, Job
from rules.simulation import forecast
from rules.simulation.forecast import Forecast
from tests.api.client import refusal
from tests.rules.timers.samples import date_rule, follower
from tests.rules.timers.test_idle import MAIL


def told(api, query=""):
    return [(item["verdict"], item["code"], item["text"]) for item in api.items(f"forecast{query}")]


def test_it_foresees_what_the_sweep_then_does(firm, outsider, clock, api):
    firm.rule()
    firm.rule(delay="2h", action="add_note", params={"on": "contact"})
    firm.rule(delay="3h", action="move_stage", params={"stage_id": firm.won.pk})
    last = firm.rule(delay="3d")
    outsider.rule()
    firm.deal(stage=firm.offer), outsider.deal(stage=outsider.offer)

    assert told(api) == [
        ("act", "", "Follow up on Roof"),
        ("fail", "no_contact", ""),
        ("act", "", ""),
        ("skip", "left_stage", ""),
    ]
    assert told(api, f"?rule_id={last.pk}") == told(api, "?offset=3") == told(api)[3:]
    assert len(told(api, "?days=1")) == 3
    clock.advance(days=3)
    drain()
    assert firm.jobs() == ["succeeded", "failed", "succeeded", "skipped"]


def test_dates_ahead_are_paged_among_the_jobs(firm, clock):
    date_rule(firm), firm.rule(delay="1d")
    for day in range(3):
        firm.deal(f"Deal {day}", firm.offer, close_date=f"2027-03-0{5 + day}")
        clock.advance(hours=25)
    ahead = Forecast(firm.company, 7)
    texts = [entry.prediction.text for entry in ahead[:10]]

    assert len(ahead) == len(texts) == 6 and texts[-1] == "Close Deal 2"
    assert [ahead[n : n + 1][0].prediction.text for n in range(6)] == texts


def mail_then_task(firm, clock):
    """On a Monday evening, so that both steps have to wait for working hours."""
    clock.set("2027-03-01T20:00")
    mail = firm.rule(name="Mail", delay="1d", action="send_email", working_hours=True)
    silent = [{"field": "customer.not_replied", "op": "eq", "value": True}]
    task = follower(firm, mail, delay="3d", working_hours=True, conditions=silent)
    customer = firm.contact(email="customer@example.com")
    return task, firm.deal(stage=firm.offer, contact=customer)


def test_a_next_step_is_shown_as_the_engine_then_makes_it(firm, outsider, clock, api, mailbox):
    task, _deal = mail_then_task(firm, clock)
    follower(outsider, outsider.rule()), outsider.deal(stage=outsider.offer)
    first, second = Forecast(firm.company, 7)[:10]

    assert [f"{e.at.astimezone(firm.company.zone):%a}" for e in (first, second)] == ["Wed", "Mon"]
    assert [(item["job_id"], item["depends_on"]) for item in api.items("forecast")] == [
        (first.job.pk, ""),
        (None, "Only if “Mail” acts first."),
    ]
    assert told(api, f"?rule_id={task.pk}") == [("act", "", "Next for Roof")]
    assert len(told(api, "?days=3")) == 1
    for entry in (first, second):
        clock.advance(seconds=(entry.at - timezone.now()).total_seconds())
        drain()
    assert task.jobs.get().due_at == second.at
    assert (
        firm.jobs() == ["succeeded", "succeeded"] and firm.all(Task).get().title == "Next for Roof"
    )


def test_a_next_step_goes_by_what_the_step_before_comes_to(firm, clock, api, mailbox, owner_client):
    task, deal = mail_then_task(firm, clock)
    follower(firm, task.follows, "rule.failed", message="Phone instead")
    assert "Only if “Mail” acts first." in owner_client.get("/upcoming/").text

    contacts.update(firm.actor, deal.contact, email="")
    assert told(api) == [("fail", "no_email_address", ""), ("act", "", "Phone instead")]
    assert api.items("forecast")[1]["depends_on"] == "Only if “Mail” fails first."
    firm.move(deal, firm.won)
    assert told(api) == [("skip", "left_stage", "")]


def test_a_next_step_has_no_day_while_the_step_before_waits(firm, clock, owner_client):
    follower(firm, firm.rule(mode="review"))
    firm.deal(stage=firm.offer)
    page = owner_client.get("/upcoming/")
    assert len(page.context["entries"]) == 1 and "Then “Next” follows" in page.text


def test_steps_see_each_others_effects_on_any_page(firm, clock, api):
    dated = date_rule(firm)
    move = follower(firm, dated, action="move_stage", params={"stage_id": firm.won.pk})
    follower(firm, move, stage=firm.won, message="Won")
    follower(firm, move, stage=firm.offer, message="Never")
    firm.rule(delay="6d")
    firm.deal(stage=firm.offer, close_date="2027-03-05")

    foreseen = told(api)
    assert [text or code for _, code, text in foreseen] == ["Close Roof", "", "Won", "left_stage"]
    assert [told(api, f"?limit=1&offset={n}")[0] for n in range(4)] == foreseen


def test_next_steps_are_bounded_and_cost_no_queries_each(firm, clock, monkeypatch):
    monkeypatch.setattr(forecast, "NEXT_STEPS", 5)
    follower(firm, follower(firm, firm.rule()), frequency="once")
    seen, queries = [], []
    for count in (2, 10):
        firm.deals(count, firm.offer)
        with CaptureQueriesContext(connection) as made:
            ahead = Forecast(firm.company, 7)
            seen.append((len(ahead[:50]), ahead.is_partial))
        queries.append(len(made))
    assert seen == [(6, False), (12 + 5, True)] and queries[1] <= queries[0]


def test_it_says_what_a_job_will_wait_for(firm, clock, api, mailbox):
    firm.rule(mode="paused"), firm.rule(mode="review")
    firm.rule(action="send_email", params={"to": "owner"})
    firm.deal(stage=firm.offer)
    firm.all(Dependency).update(state="down")

    paused, review, mail = (item["waits_for"] for item in api.items("forecast"))
    assert "paused" in paused and "approval" in review and "works again" in mail
    assert {verdict for verdict, _code, _text in told(api)} == {"act"}


def test_a_postponed_mail_is_not_late(firm, clock, api, mailbox):
    firm.rule(action="send_email", params={"to": "owner"})
    firm.deal(stage=firm.offer)
    path, now = f"jobs/{firm.all(Job).get().pk}/postpone", timezone.now()
    assert refusal(api.post(path, {"until": now.isoformat()}))[0] == 422
    assert api.post(path, {"until": (now + timedelta(minutes=5)).isoformat()}).status_code == 409
    assert api.post(path, {"until": (now + timedelta(days=5)).isoformat()}).status_code == 200

    assert [item["waits_for"] for item in api.items("forecast")] == [""]
    assert [(i.kind, i.user) for i in firm.all(Intervention)] == [("postpone", firm.owner)]
    clock.advance(days=4)
    assert drain()["claimed"] == 0
    clock.advance(days=1)
    drain()
    assert firm.jobs() == ["succeeded"]


def test_only_admins_steer_and_only_their_own_jobs(firm, outsider, clock, client):
    for company in (firm, outsider):
        company.rule(), company.deals(2, company.offer)
    first, second = (f"/upcoming/{job.pk}/" for job in firm.all(Job))
    client.force_login(firm.member("seller"))
    assert "Run now" not in client.get("/upcoming/").text
    assert client.post(first, {"act": "cancel"}).status_code == 403

    client.force_login(firm.owner)
    assert client.post(f"/upcoming/{outsider.all(Job)[0].pk}/", {"act": "run"}).status_code == 404
    for until in ("", "soon", "0001-01-01T00:00", "9999-12-31T23:59", "\x00"):
        assert "Choose" in client.post(first, {"act": "postpone", "until": until}, follow=True).text
    client.post(first, {"act": "cancel"}), client.post(second, {"act": "run"})
    assert firm.jobs() == ["cancelled", "succeeded"]


@pytest.mark.parametrize("query", ["days=0", "days=9999999999999", "rule=%00", "verdict=x"])
def test_a_bad_filter_is_named(owner_client, query):
    assert "banner error" in owner_client.get(f"/upcoming/?{query}").text


def test_the_page_judges_a_bounded_number_of_jobs(firm, clock, owner_client, monkeypatch):
    monkeypatch.setattr(forecast, "EARLIER", 70)
    firm.rule(action="move_stage", params={"stage_id": firm.won.pk})
    later, queries = firm.rule(delay="1d"), []
    for count in (3, 80):
        firm.deals(count, firm.offer)
        with CaptureQueriesContext(connection) as made:
            page = owner_client.get("/upcoming/", {"rule": later.pk})
        queries.append(len(made))

    assert page.context["is_partial"] and queries[1] <= queries[0]
    assert page.text.count("The deal has left this stage.") == 50
    assert len(owner_client.get("/upcoming/?verdict=act&page=2").context["entries"]) == 33


@pytest.mark.parametrize("cap", ["hourly_mails_per_rule", "daily_mails_per_recipient"])
def test_the_caps_count_the_mail_that_went_and_that_will_go(firm, clock, api, mailbox, boss, cap):
    configure(firm.actor, **{cap: 2})
    follower(firm, firm.rule(action="send_email", params={"to": "owner"}, delay="10m"), delay="1d")
    firm.deal(stage=firm.offer)
    clock.advance(minutes=10)
    drain()
    _second, third = firm.deals(2, firm.offer)

    held = ["approval" in item["waits_for"] for item in api.items("forecast")]
    assert held == [False, True, False, False]  # two mails, and the steps of those that go out
    assert "approval" in api.items("forecast?offset=1&limit=1")[0]["waits_for"]
    assert "Will wait for an approval" in boss.get(third.get_absolute_url()).text
    assert boss.get("/upcoming/").text.count("Would wait") == 1
    clock.advance(minutes=10)
    drain()
    assert firm.jobs()[2:4] == ["succeeded", "waiting_for_review"]


def test_a_job_that_working_hours_hold_back_is_judged_after_those_before_it(firm, clock):
    clock.set("2027-03-05T12:00")
    late = firm.rule(delay="1d")
    firm.rule(delay="2d", action="move_stage", params={"stage_id": firm.won.pk})
    firm.deal(stage=firm.offer)
    firm.edit(late, working_hours=True)
    ahead = [(f"{e.at:%a}", e.prediction.verdict) for e in Forecast(firm.company, 7)[:9]]
    assert ahead == [("Sun", "act"), ("Mon", "skip")]


def test_the_dates_of_one_rule_or_deal_are_not_crowded_out_by_others(firm, clock, monkeypatch):
    monkeypatch.setattr(forecast, "TIMERS", 2)
    date_rule(firm)
    later = date_rule(firm, "deal.custom.renewal")
    for title in "ABC":
        firm.deal(title, close_date="2027-03-03")
    deal = firm.deal(custom={"renewal": "2027-03-06"})
    for wanted in ({"rule_id": later.pk}, {"deal_id": deal.pk}):
        ahead = Forecast(firm.company, 7, **wanted)
        assert (len(ahead), ahead.is_partial) == (1, False)


def test_a_sender_is_foreseen_to_be_answered_once_a_day(firm, clock, api, mailbox):
    firm.rule(trigger="message.received", action="send_email", message="Thanks")
    sam = firm.contact(email=MAIL["sender"])
    for _ in range(2):
        ReceivedMessages().create(Actor(firm.company), contact=sam, **MAIL)
    assert [code for _verdict, code, _text in told(api)] == ["", "answered_today"]
    clock.advance(hours=1)
    drain()
    assert sorted(firm.journal()) == [("ok", ""), ("skipped", "answered_today")]


def test_a_job_that_is_held_back_keeps_its_place_among_those_due_then(firm, clock):
    clock.set("2027-03-05T12:00")
    older = firm.rule(delay="1d")
    won = {"action": "move_stage", "params": {"stage_id": firm.won.pk}}
    firm.rule(delay="1d", working_hours=True, **won)
    firm.deal(stage=firm.offer)
    firm.edit(older, working_hours=True)
    assert [entry.prediction.verdict for entry in Forecast(firm.company, 7)[:9]] == ["act", "act"]
