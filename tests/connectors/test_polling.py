import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from firmspace.connectors.inward.polling import LEASE, take_turn
from firmspace.connectors.inward.reading import Fetcher
from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from firmspace.runtime.crm_sync import start_syncs
from firmspace.runtime.readers import POLLS
from rules.models import Job


@pytest.mark.long
def test_74_deals_of_one_second_each_fire_once_though_the_sync_is_killed(
    pair, crm, firm, children, network
):
    ids = crm.fill(deals=1200, at=timezone.now() - timedelta(days=200))
    pair.start()
    pair.notify_rule()
    for each in ids:
        crm.move(each, "Offer")

    stored = "firmspace.connectors.inward.reading.apply"
    child = children.start(call_command, "sync", env=network.environment, pause_after=stored)
    child.wait_until_paused().kill()
    assert 0 < firm.all(Job).count() < 1200
    pair.sync()
    pair.sync()

    assert firm.all(Deal).filter(stage=firm.offer).count() == 1200
    assert sorted(job.deal_id for job in firm.all(Job)) == [deal.pk for deal in firm.all(Deal)]


def test_a_delay_counts_from_the_change_itself(pair, crm, firm, clock):
    deal = crm.add_deal()
    pair.start()
    pair.notify_rule()
    crm.move(deal, "Offer", moved_at := timezone.now())
    clock.advance(minutes=20)
    crm.change("deal", deal, title="Renamed later")
    pair.sync()
    assert firm.all(Job).get().due_at == moved_at + timedelta(hours=1)


def test_new_records_fire_and_bring_a_new_stage_and_option_along(pair, crm, firm):
    size = crm.add_field("deal", "Size", "choice", ["Small"])
    pair.start()
    crm.add_option(size, "Huge")
    person = crm.add_contact(name="Ina Sample")
    deal = crm.add_deal(contact_id=person, stage_id=crm.add_stage("Survey"), custom={size: "Huge"})
    pair.sync()
    pair.sync()
    ours = pair.ours("deal", deal)
    assert (ours.stage.name, ours.custom) == ("Survey", {"size": "Huge"})
    assert pair.events("deal.created").get().contact_id == ours.contact_id is not None
    assert pair.events("contact.created").count() == 1


def test_a_list_that_lags_loses_nothing_and_takes_nothing_back(pair, crm, firm, clock):
    deal = crm.add_deal(timezone.now() - timedelta(days=200))
    pair.start()
    pair.notify_rule()
    crm.lag = timedelta(seconds=50)
    crm.move(deal, "Negotiation")
    clock.advance(seconds=60)
    crm.move(deal, "Offer")
    for _poll in range(4):
        pair.sync()
        clock.advance(seconds=20)
    assert pair.ours("deal", deal).stage == firm.offer and firm.jobs() == ["queued"]


def test_two_changes_in_one_second_both_arrive(pair, crm, firm):
    deal = crm.add_deal()
    pair.start()
    for stage in ("Offer", "Negotiation"):
        crm.move(deal, stage)
        pair.sync()
        assert pair.ours("deal", deal).stage.name == stage


def test_a_reading_that_another_has_overtaken_takes_nothing_back(pair, crm, firm, monkeypatch):
    deal = crm.add_deal()
    pair.start()
    pair.notify_rule()
    connector = pair.connection.connector()
    read = connector.read

    def slowly(kind, ids):
        readings = read(kind, ids)
        monkeypatch.undo()
        crm.move(deal, "Offer")
        pair.sync()
        return readings

    monkeypatch.setattr(connector, "read", slowly)
    Fetcher(pair.connection, connector).read("deal", [deal])
    pair.sync()
    assert pair.ours("deal", deal).stage == firm.offer and firm.jobs() == ["queued"]


def test_an_edit_made_here_outlasts_a_change_of_another_field(pair, crm, firm):
    deal = crm.add_deal(title="Roof")
    pair.start(write=False)
    deals.update(firm.actor, pair.ours("deal", deal), title="Our roof")
    crm.move(deal, "Offer")
    pair.sync()
    ours = pair.ours("deal", deal)
    assert (ours.title, ours.stage) == ("Our roof", firm.offer)


def test_an_owner_who_joins_later_gets_their_deals_quietly(pair, crm, firm, clock):
    deal = crm.add_deal(owner_id=crm.add_owner("Kim", "kim@acme.example"))
    pair.start()
    pair.notify_rule(trigger="deal.changed", trigger_params={"field": "owner.name"})
    clock.advance(minutes=30)
    pair.sync()
    kim = firm.member("kim")
    pair.sync()
    assert pair.ours("deal", deal).owner == kim and firm.jobs() == []


def test_a_quiet_poll_costs_five_calls_at_most(pair, crm, clock):
    crm.add_task(deal_id=crm.add_deal(contact_id=crm.add_contact(name="Ina", organisation="Ltd")))
    pair.start()
    clock.advance(minutes=10)
    pair.sync()
    for _each_kind in range(3):
        clock.advance(minutes=1)
        before = len(crm.calls)
        assert pair.sync()["changed"] == 0
        assert len(crm.calls) - before <= 5
    assert pair.connection.state.calls == len(crm.calls)


def test_polls_slow_down_on_a_small_budget(pair, crm, clock):
    crm.fill(deals=101, at=timezone.now() - timedelta(days=200))
    pair.start()
    pair.sync()
    assert pair.connection.state.due_at == timezone.now() + timedelta(minutes=1)
    state = pair.connection.state
    crm.budget, crm.spent = 4 * state.cost, state.cost
    pair.sync()
    assert pair.connection.state.due_at == timezone.now() + timedelta(minutes=15)


def sync_due():
    start_syncs()
    POLLS.wait()


def test_one_process_polls_at_a_time(pair, crm, clock):
    pair.start()
    assert take_turn(pair.connection, timezone.now())
    crm.calls.clear()
    clock.advance(seconds=70)
    sync_due()
    assert crm.calls == []
    clock.advance(seconds=LEASE.total_seconds())
    sync_due()
    assert crm.calls


def test_a_webhook_only_brings_the_poll_forward(pair, crm, firm, clock, client):
    pair.start()
    pair.sync()
    crm.add_deal()
    address = pair.connection.hook_url
    assert client.post(address[:-2] + "~/").status_code == 404
    assert client.post(address, {"title": "Made up"}, "application/json").status_code == 204
    sync_due()
    assert not firm.all(Deal).exists()
    clock.advance(seconds=10)
    sync_due()
    assert [deal.title for deal in firm.all(Deal)] == ["A deal"]


def test_the_commands_poll(pair, crm, firm, capsys):
    pair.connect()
    crm.add_deal()
    call_command("sync", "--company", "acme", "--json")
    result = {"company": "acme", "kind": pair.kind, "changed": 1, "error": ""}
    assert json.loads(capsys.readouterr().out) == {"connections": [result]}

    pair.notify_rule(trigger="deal.created", delay="now")
    crm.add_deal()
    call_command("sweep", "--json")
    counts = json.loads(capsys.readouterr().out)
    assert (counts["claimed"], counts["succeeded"]) == (1, 1)


def test_a_company_without_a_connection_is_never_asked_about_one(firm, clock, capsys):
    firm.rule()
    with CaptureQueriesContext(database) as queries:
        firm.move(firm.deal(), firm.offer)
        clock.advance(hours=1)
        call_command("sweep", "--company", "acme")
    assert firm.jobs() == ["succeeded"]
    asked = (query["sql"] for query in queries)
    assert not [sql for sql in asked if "connectors_" in sql]
