"""Timelines, a run's page, and the list of runs."""

import re

import pytest

from firmspace.companies.configuration import configure
from firmspace.companies.models import User
from firmspace.crm.services import deals
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Run
from rules.workflows.counts import step_counts
from rules.workflows.stopping import stop_by_hand
from tests.rules.engine.test_scale import count_statements
from tests.rules.runs.samples import failing, follow_up, last_run, words
from tests.rules.workflows.building import (
    at_least,
    branch,
    job_at,
    mail,
    offer,
    reply,
    rewrite,
    runs,
    task,
    wait,
    workflow,
)
from tests.servers.scripted import DROP


@pytest.fixture
def kim(clock, client, firm):
    client.force_login(firm.member("Kim"))
    return client


def test_a_deal_shows_what_is_done_and_what_its_run_waits_for(kim, firm):
    follow_up(firm)
    text = words(kim.get(offer(firm).get_absolute_url()))

    assert "Offer follow-up 1 Mar 2027, 09:00 Under way Started" in text
    assert "Waits until 4 Mar 2027, 09:00 at the latest." in text
    assert text.count("Created the task") == 1 and "Started the workflow" not in text


def test_a_wait_that_has_not_begun_promises_no_deadline(kim, firm):
    workflow(firm, task("prepare", review=True), wait("reply"))
    text = words(kim.get(offer(firm).get_absolute_url()))

    assert "Its time is expected to run out on 4 Mar 2027, 09:00." in text
    assert "at the latest" not in text


def test_a_deal_with_a_run_does_not_say_that_nothing_has_run(kim, firm):
    follow_up(firm)

    assert "Only workflows have run" in words(kim.get(offer(firm).get_absolute_url()))
    assert "No rule has run" in words(kim.get(firm.deal("Shed", firm.lead).get_absolute_url()))


def test_a_deal_shows_what_is_next_once_and_who_must_approve_it(kim, firm):
    size = branch("size", at_least(5000), then=[task("call", "Call them", delay="1d", review=True)])
    workflow(firm, wait("reply", otherwise=[size]))
    deal = offer(firm, amount=9000)

    ahead = words(kim.get(deal.get_absolute_url())).partition("If the time runs out:")[2]

    assert "As things stand: yes. Expected for 4 Mar 2027, 09:00" in ahead
    assert ahead.count("Call them") == 1 and "Expected for 5 Mar 2027, 09:00" in ahead
    assert "for an approval. This step asks" in ahead and "No other job is waiting" in ahead

    firm.move(deal, firm.lost)
    text = words(kim.get(deal.get_absolute_url()))
    assert "Would stop the run The deal has left this stage." in text and "Call them" not in text


def test_a_runs_page_tells_each_choice_and_what_it_went_by(kim, firm, clock):
    follow_up(firm)
    offer(firm, amount=1200)
    clock.advance(days=3)
    drain()

    text = words(kim.get(last_run(firm).get_absolute_url()))

    assert "Done The time ran out." in text
    assert "No. " in text and "not true, with the value “1200" in text
    assert "Finished 4 Mar 2027, 09:00" in text and "Stop the run" not in text


def test_a_choice_is_told_in_the_readers_language(kim, firm):
    workflow(firm, branch("size", at_least(5000)))
    offer(firm, amount=1)
    User.objects.update(language="de")
    text = words(kim.get(last_run(firm).get_absolute_url()))
    assert text.count("Betrag des Deals") == 2 and "amount" not in text


def test_a_step_that_has_changed_since_is_told_as_it_was(kim, firm):
    flow = workflow(firm, task("gone", name="First"), wait("reply"))
    reply(firm, offer(firm))
    rewrite(firm, flow, wait("reply", "deal.won"))

    text = words(kim.get(last_run(firm).get_absolute_url()))

    assert "First (deleted step)" in text
    assert "e-mail" in text and "It happened." not in text


def test_a_blocked_run_shows_its_cause_and_what_would_follow(kim, firm):
    failing(firm)
    deal = offer(firm)
    drain()
    text = words(kim.get(deal.get_absolute_url()))
    assert "Needs a person" in text and "Ask Failed" in text
    assert "Its run waits until someone decides. Call afterwards" in text


def test_a_contact_shows_the_runs_that_have_no_deal(kim, firm):
    workflow(firm, wait("reply"), name="Welcome", trigger="contact.created")
    follow_up(firm)
    text = words(kim.get(offer(firm).contact.get_absolute_url()))
    assert "Welcome 1 Mar 2027, 09:00 Under way" in text and "Offer follow-up" not in text


def test_a_salesperson_stops_a_run_and_a_colleague_reads_why_in_german(kim, firm, client):
    follow_up(firm)
    page, path = offer(firm).get_absolute_url(), f"/runs/{last_run(firm).pk}/stop/"

    assert "Stopped: Kim stopped the run." in words(kim.post(path, {"next": page}, follow=True))
    assert runs(firm) == [("stopped", "stopped_by_hand")]
    assert "had ended already" in words(kim.post(path, follow=True))

    firm.owner.language = "de"
    firm.owner.save()
    client.force_login(firm.owner)
    for address in (page, "/runs/", f"/jobs/{job_at(firm, 'reply').pk}/"):
        text = words(client.get(address))
        assert "Kim hat" in text and "stopped the run" not in text


def test_stopping_does_not_hide_a_mail_that_may_have_arrived(kim, firm, mailbox, mail_server):
    workflow(firm, mail(), task("after"))
    offer(firm)
    mail_server.script(DROP)
    drain()
    assert "may have arrived" in words(kim.post(f"/runs/{last_run(firm).pk}/stop/", follow=True))


def test_each_count_leads_to_its_runs(kim, firm, clock):
    flow = workflow(firm, mail(delay="1h", conditions=at_least(100)), task("after"))
    for title, amount in {"Failed": 500, "Skipped": 1, "Left": 500, "Discarded": 500}.items():
        deal = offer(firm, title, amount=amount)
        if title == "Left":
            firm.move(deal, firm.lost)
    clock.advance(hours=1)
    drain()
    by_hand.cancel(firm.actor, job_at(firm, "mail"))
    offer(firm, "Waiting")

    counts = step_counts(flow)

    def listed(count):
        about = [row[1] for row in kim.get(count.url).context["rows"]]
        assert len(about) == count.number
        return about

    assert {what: listed(count) for what, count in counts["mail"].items()} == {
        "waiting": ["Waiting"],
        "passed": [],
        "skipped": ["Skipped"],
        "failed": ["Failed"],
        "stopped": ["Discarded", "Left"],
    }
    assert listed(counts["after"]["passed"]) == ["Skipped"]


@pytest.mark.parametrize("query", ["workflow=x", "status=x", "deal=x", f"contact={2**70}"])
def test_a_mistyped_filter_is_refused(kim, firm, query):
    follow_up(firm)
    offer(firm)
    response = kim.get(f"/runs/?{query}")
    assert response.context["rows"] == [] and 'role="alert">' in response.text


def test_pages_take_a_fixed_number_of_queries(kim, firm, clock):
    def one_more():
        follow_up(firm, trigger="deal.changed", trigger_params={"field": "deal.title"})
        deals.update(firm.actor, deal, title=f"Roof {firm.all(Run).count()}")
        stop_by_hand(firm.actor, firm.all(Run).filter(ended_at=None).first())
        follow_up(firm, trigger="deal.changed", trigger_params={"field": "deal.title"})
        deals.update(firm.actor, deal, title=f"Wall {firm.all(Run).count()}")
        paths = (deal.get_absolute_url(), "/runs/", last_run(firm).get_absolute_url(), "/journal/")
        kim.get("/journal/")
        return [count_statements(lambda path=path: kim.get(path)) for path in paths]

    deal = offer(firm)
    first = one_more()
    one_more()
    assert all(now <= then for now, then in zip(one_more(), first, strict=True))
    assert f"/runs/?deal={deal.pk}" in kim.get(deal.get_absolute_url()).text
    assert kim.get(f"/runs/?deal={deal.pk}").context["page"].paginator.count == len(runs(firm))


def test_a_button_starts_a_workflow_and_leads_to_its_run(kim, firm):
    flow = follow_up(firm, trigger="manual", trigger_params={"on": "deal"})
    deal, other = firm.deals(2)
    sent = {"rule": flow.pk, "page": "1"}

    response = kim.post("/deals/start-rule/", sent | {"record": deal.pk}, follow=True)
    assert f'<a href="/runs/{last_run(firm).pk}/">Offer follow-up</a>: Started' in response.text

    response = kim.post("/deals/start-rule/", sent | {"ticked": [deal.pk, other.pk]}, follow=True)
    assert f'href="/runs/{last_run(firm).pk}/"' in response.text
    assert runs(firm) == [("running", "")] * 2


def test_a_stored_wait_is_read_in_the_readers_language(kim, firm):
    configure(firm.actor, language="de")
    User.objects.update(language="en")
    follow_up(firm)
    reply(firm, offer(firm))
    assert re.search(r"Waited until [^:]*e-mail[^:]*: it happened\.", words(kim.get("/journal/")))
