"""Writes that cross a change over there, lose their answer, cannot be taken, or are restored."""

from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.db import connection, transaction

from firmspace.companies.configuration import configure
from firmspace.connectors.calling import calling
from firmspace.connectors.inward.linking import Links
from firmspace.connectors.inward.reading import Fetcher
from firmspace.connectors.models import Link
from firmspace.connectors.outward import carrying
from firmspace.connectors.remote import Gone
from firmspace.crm.models import Deal
from firmspace.crm.services import deals, notes, stages, tasks
from journal.models import Line
from rules.engine import by_hand
from tests.backups import run
from tests.connectors.carrying import (
    fresh,
    jobs,
    link_of,
    linked_deal,
    moves_heard,
    outcomes,
    stage,
    stages_there,
    status,
    there,
)
from tests.servers.scripted import DROP


def later(pair, **span):
    pair.clock.advance(**span or {"minutes": 10})
    pair.work()


def unknown_stage(pair):
    return stages.create(pair.firm.actor, pipeline=stage(pair, "Lead").pipeline, name="Audit")


def poll_before_the_answer(pair):
    """The next write is stored, and a poll sees it while its caller still waits."""
    answer = pair.crm.step_for

    def answer_after_a_poll(call):
        before, step = pair.crm.edits, answer(call)
        if pair.crm.edits > before:
            pair.crm.step_for = answer
            pair.sync()
            connection.close()
        return step

    pair.crm.step_for = answer_after_a_poll


@pytest.mark.parametrize("is_polled", [False, True])
def test_a_move_over_there_a_second_before_wins(pair, firm, crm, is_polled):
    deal, remote_id = linked_deal(pair)
    crm.move(remote_id, "Negotiation")
    firm.move(deal, stage(pair, "Offer"))
    if is_polled:
        pair.sync()
    pair.work()

    assert (crm.writes, fresh(deal).stage.name, status(deal)) == ([], "Negotiation", "synced")
    assert firm.journal() == [("skipped", "remote_conflict")]
    assert "that value stays: Stage." in firm.all(Line).get().message


def test_only_the_field_that_they_changed_is_overruled(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    deals.update(firm.actor, deal, title="Ours", amount=5)
    crm.change("deal", remote_id, title="Theirs")
    pair.work()

    assert (there(pair, deal)["title"], there(pair, deal)["amount"]) == ("Theirs", 5)
    assert (fresh(deal).title, firm.journal()) == ("Theirs", [("ok", "remote_conflict")])


def test_the_same_change_on_both_sides_is_no_conflict(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, stage(pair, "Offer"))
    crm.move(remote_id, "Offer")
    pair.work()
    assert (outcomes(pair), crm.writes, firm.journal()) == (["succeeded"], [], [])


def test_a_write_made_after_their_change_was_seen_is_carried(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    deals.update(firm.actor, deal, title="Too early")
    crm.change("deal", remote_id, title="Theirs")
    pair.sync()
    deals.update(firm.actor, deal, title="Knowingly")
    pair.work()
    assert (outcomes(pair), there(pair, deal)["title"]) == (["skipped", "succeeded"], "Knowingly")


def test_a_poll_leaves_a_pending_change_alone(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, stage(pair, "Offer"))
    crm.change("deal", remote_id, amount=Decimal(9))
    pair.sync()
    assert (fresh(deal).stage.name, deal.amount, status(deal)) == ("Offer", 9, "pending")


def test_a_poll_that_sees_our_write_before_its_answer_undoes_no_later_one(pair, firm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, stage(pair, "Offer"))
    firm.move(deal, stage(pair, "Negotiation"))
    poll_before_the_answer(pair)
    pair.work()

    assert stages_there(pair, remote_id) == ["Lead", "Offer", "Negotiation"]
    assert (moves_heard(pair), firm.journal()) == (2, [])


def test_a_poll_that_sees_our_new_record_before_its_answer_does_not_double_it(pair, firm):
    pair.start()
    deal = firm.deal(stage=stage(pair, "Offer"))
    deals.update(firm.actor, deal, title="Attic")
    poll_before_the_answer(pair)
    pair.work()

    assert (firm.all(Deal).get().title, there(pair, deal)["title"]) == ("Attic", "Attic")
    assert (pair.events("deal.created").count(), status(deal)) == (1, "synced")


@pytest.mark.each_database
@pytest.mark.parametrize("statements_before", range(3))
def test_nor_does_one_during_which_the_answer_is_stored(pair, firm, statements_before):
    pair.start()
    link, statements = link_of(firm.deal(stage=stage(pair, "Offer"))), count()
    links = Links(pair.connection, "deal")

    def store_the_answer(execute, *statement):
        if next(statements) == statements_before:
            firm.all(Link).filter(pk=link.pk).update(remote_id="77")
        return execute(*statement)

    with transaction.atomic(), connection.execute_wrapper(store_the_answer):
        links.load([Gone("77")])

    assert links["77"].pk == link.pk


def test_a_reading_that_our_write_has_overtaken_is_repeated(pair, firm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, stage(pair, "Offer"))
    with calling(pair.connection) as connector:
        read = connector.read

        def read_and_dawdle(*arguments):
            connector.read, readings = read, read(*arguments)
            later(pair, milliseconds=10)
            return readings

        connector.read = read_and_dawdle
        Fetcher(pair.connection, connector).read("deal", [remote_id])

    assert (fresh(deal).stage.name, moves_heard(pair)) == ("Offer", 1)


@pytest.mark.parametrize("lag", [0, 90])
@pytest.mark.parametrize("kind", ["task", "note", "contact", "deal"])
def test_a_create_whose_answer_is_lost_arrives_once(pair, firm, crm, kind, lag):
    deal, _ = linked_deal(pair)
    before, crm.lag = len(crm.all(kind)), timedelta(seconds=lag)
    crm.lose_next_answer()
    record = {
        "task": lambda: tasks.create(firm.actor, title="Call", deal=deal),
        "note": lambda: notes.create(firm.actor, body="Slate", deal=deal),
        "contact": firm.contact,
        "deal": lambda: firm.deal("Attic", deal.stage),
    }[kind]()

    pair.work()
    assert lag or status(record) == "synced"
    later(pair, seconds=40)  # a list that lags does not show it yet
    later(pair)
    pair.sync()

    assert (len(crm.all(kind)), firm.all(type(record)).count()) == (before + 1, before + 1)
    assert (outcomes(pair), status(record), pair.incidents()) == (["succeeded"], "synced", [])


def test_a_create_that_never_arrived_is_made_once_that_is_certain(pair, firm, crm):
    pair.start()
    tasks.create(firm.actor, title="Call")
    crm.script(DROP)
    pair.work()
    later(pair, seconds=40)
    assert (crm.all("task"), outcomes(pair)) == ([], ["queued"])

    later(pair)
    assert (len(crm.all("task")), outcomes(pair)) == (1, ["succeeded"])


def test_a_move_whose_answer_is_lost_holds_back_the_next_and_is_not_repeated(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    crm.lose_next_answer()
    firm.move(deal, stage(pair, "Offer"))
    firm.move(deal, stage(pair, "Negotiation"))
    pair.work()
    pair.sync()
    assert (outcomes(pair), fresh(deal).stage.name) == (["queued", "queued"], "Negotiation")

    later(pair)
    assert stages_there(pair, remote_id) == ["Lead", "Offer", "Negotiation"]
    assert (len(crm.writes), outcomes(pair), firm.journal()) == (2, ["succeeded"] * 2, [])


@pytest.mark.parametrize(("theirs", "outcome"), [("Lead", "succeeded"), ("Negotiation", "skipped")])
def test_a_worker_that_dies_after_the_call_leaves_its_result(
    pair, firm, crm, monkeypatch, theirs, outcome
):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, stage(pair, "Offer"))
    crm.move(remote_id, theirs)
    carry = carrying.carry
    with monkeypatch.context() as patch:
        patch.setattr(carrying, "carry", lambda *arguments: (carry(*arguments), 1 / 0))
        pair.work()
    assert status(deal) == "pending"

    later(pair)
    assert (outcomes(pair), status(deal)) == ([outcome], "synced")
    assert len(crm.writes) == (outcome == "succeeded")
    assert firm.journal() == [("skipped", "remote_conflict")] * (outcome == "skipped")


@pytest.mark.parametrize("trouble", ["revoke", "use_up_budget"])
def test_writes_wait_for_the_token_and_the_budget(pair, firm, crm, trouble):
    deal, _ = linked_deal(pair)
    getattr(crm, trouble)()
    firm.move(deal, stage(pair, "Offer"))
    tasks.create(firm.actor, title="Call", deal=deal)
    for _hours in range(8):
        later(pair, hours=2)
    assert (outcomes(pair), status(deal)) == (["queued"] * 2, "pending")
    assert (len(pair.incidents()), firm.journal()) == (1, [])

    crm.restore()
    later(pair, hours=2)
    assert (outcomes(pair), len(crm.all("task"))) == (["succeeded"] * 2, 1)
    assert pair.incidents() == []


def test_a_deal_that_is_deleted_over_there_is_not_written(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, stage(pair, "Offer"))
    crm.delete("deal", remote_id)
    pair.work()
    assert (outcomes(pair), crm.writes, firm.all(Deal).count()) == (["skipped"], [], 0)


def test_an_owner_unknown_there_fails_alone_and_follows_on_a_retry(pair, firm, crm):
    deal, _ = linked_deal(pair)
    deals.update(firm.actor, deal, title="Attic", owner=firm.owner)
    pair.work()

    assert (there(pair, deal)["title"], status(deal)) == ("Attic", "failed")
    name, [incident] = pair.connection, pair.incidents()
    said = (
        f"This did not reach {name}: Owner. {name} has no user with this person's e-mail address."
    )
    assert link_of(deal).error == incident.message == said

    owner_id = crm.add_owner("Owner", firm.owner.email)
    by_hand.retry(firm.actor, jobs(pair).get())
    assert status(deal) == "pending"
    pair.work()
    assert (there(pair, deal)["owner_id"], status(deal)) == (owner_id, "synced")


def test_a_task_for_someone_unknown_there_arrives_without_them(pair, firm, crm):
    deal, _ = linked_deal(pair)
    task = tasks.create(firm.actor, title="Call", deal=deal, assignee=firm.owner)
    pair.work()
    pair.sync()
    assert (len(crm.all("task")), status(task), fresh(task).assignee) == (1, "failed", firm.owner)


def test_discarding_brings_the_crms_value_back(pair, firm):
    deal, _ = linked_deal(pair)
    firm.move(deal, unknown_stage(pair))
    pair.work()
    assert "does not have this stage" in link_of(deal).error

    by_hand.cancel(firm.actor, jobs(pair).get())
    assert (fresh(deal).stage.name, status(deal), outcomes(pair)) == (
        "Lead",
        "synced",
        ["cancelled"],
    )
    assert moves_heard(pair) == 1


def test_a_wrong_mark_as_done_is_corrected_by_the_next_reading(pair, firm):
    deal, _ = linked_deal(pair)
    firm.move(deal, unknown_stage(pair))
    pair.work()
    by_hand.mark_done(firm.actor, jobs(pair).get(), "Moved it by hand")
    assert (status(deal), fresh(deal).stage.name) == ("synced", "Audit")

    for _kind in range(3):
        pair.clock.advance(minutes=10)
        pair.sync()
    assert (status(deal), fresh(deal).stage.name) == ("synced", "Lead")


def test_a_later_write_settles_an_earlier_failure(pair, firm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, unknown_stage(pair))
    pair.work()
    firm.move(deal, stage(pair, "Offer"))
    pair.work()

    assert (outcomes(pair), status(deal)) == (["cancelled", "succeeded"], "synced")
    assert (stages_there(pair, remote_id), pair.incidents()) == (["Lead", "Offer"], [])
    assert jobs(pair).first().cancelled_because == "It was no longer needed."


def test_a_change_over_there_settles_a_failure(pair, firm, crm):
    deal, remote_id = linked_deal(pair)
    firm.move(deal, unknown_stage(pair))
    pair.work()
    assert len(pair.incidents()) == 1
    crm.move(remote_id, "Offer")
    pair.sync()

    assert (outcomes(pair), pair.incidents()) == (["cancelled"], [])
    assert (fresh(deal).stage.name, status(deal)) == ("Offer", "synced")


def test_a_task_waits_for_a_deal_that_could_not_be_created(pair, firm, crm):
    pair.start()
    deal = firm.deal(stage=unknown_stage(pair))
    task = tasks.create(firm.actor, title="Call", deal=deal)
    pair.work()
    assert (status(deal), status(task), crm.writes) == ("failed", "pending", [])

    firm.move(deal, stage(pair, "Offer"))
    pair.work()
    assert there(pair, task)["deal_id"] == there(pair, deal)["id"]
    assert (status(deal), status(task), pair.incidents()) == ("synced", "synced", [])


def test_a_discarded_new_deal_is_only_ours(pair, firm):
    pair.start()
    deal = firm.deal(stage=unknown_stage(pair))
    task = tasks.create(firm.actor, title="Call", deal=deal)
    pair.work()
    by_hand.cancel(firm.actor, jobs(pair).first())
    pair.work()

    assert link_of(deal) is None
    assert "The record that this belongs to is not in" in link_of(task).error


def restored(pair, tmp_path, settings):
    """Backs up, lets two hours of work happen, and restores."""
    settings.DATA_DIR = tmp_path
    run("backup", tmp_path / "backup.zip")
    later(pair, hours=2)
    pair.clock.advance(hours=1)
    run("restore", tmp_path / "backup.zip", "--replace")
    pair.firm.company.refresh_from_db()
    pair.clock.advance(minutes=1)


def test_after_a_restore_nothing_is_written_until_a_person_says_so(
    pair, firm, crm, tmp_path, settings
):
    deal, _ = linked_deal(pair)
    firm.rule(stage=stage(pair, "Offer"))
    firm.move(deal, stage(pair, "Offer"))
    tasks.create(firm.actor, title="Call", deal=deal)
    restored(pair, tmp_path, settings)
    written = len(crm.writes)
    deals.update(firm.actor, deal, title="Attic")
    pair.work()
    assert (len(crm.writes), status(deal)) == (written, "failed")

    configure(firm.actor, operation="normal")
    firm.company.refresh_from_db()
    pair.work()
    assert outcomes(pair)[1:] == ["unknown", "succeeded", "unknown"]  # the last is the rule's task
    assert (len(crm.writes), there(pair, deal)["title"]) == (written + 1, "Attic")

    by_hand.retry(firm.actor, jobs(pair)[1])
    pair.work()
    assert outcomes(pair)[1] == "succeeded"
    assert sorted(task["title"] for task in crm.all("task")) == ["Call", "Follow up on Roof"]
