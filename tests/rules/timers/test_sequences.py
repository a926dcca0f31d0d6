import pytest

from firmspace.crm.services import contacts, deals
from firmspace.events.models import Event
from firmspace.mail.models import Message
from rules.engine import by_hand
from rules.engine.sweep import sweep
from rules.models import Job
from rules.simulation.forecast import Forecast
from tests.rules.engine.test_scale import count_statements
from tests.rules.outside import mail_rule, offers
from tests.rules.timers.samples import follower, sweep_at
from tests.servers.scripted import DROP

pytestmark = pytest.mark.usefixtures("clock")


def both_branches(firm, leader, **values):
    follower(firm, leader, message="After success", **values)
    follower(firm, leader, "rule.failed", message="After failure", **values)


def test_mail_after_one_day_and_a_task_three_days_later(firm, mailbox, mail_server, clock):
    follower(firm, mail_rule(firm, delay="1d"), delay="3d", stage=firm.offer)
    follower(firm, firm.rule(trigger="deal.lost"), message="Of another sequence")
    stays, leaves = offers(firm, "a", "b")
    assert sweep_at(clock, "2027-03-02 09:00") == len(mail_server.received) == 2
    deals.update(firm.actor, stays, title="Renamed")
    firm.move(leaves, firm.won)

    assert sweep_at(clock, "2027-03-05 08:59") == 0
    assert sweep_at(clock, "2027-03-05 09:00") == 1
    assert firm.tasks() == ["Next for a"]
    first, then = (job.event for job in firm.all(Job).filter(deal_id=stays.pk))
    assert (then.trace_id, then.depth, then.subject_id) == (first.trace_id, first.depth, stays.pk)


def test_immediate_steps_follow_at_once_and_see_where_the_deal_was_moved(firm):
    move = firm.rule(action="move_stage", params={"stage_id": firm.won.pk}, delay="now")
    follower(firm, follower(firm, move, stage=firm.won), message="Third")
    firm.deal(stage=firm.offer)
    assert firm.tasks() == ["Next for Roof", "Third"]


def test_only_the_final_failure_counts_and_only_once(firm, mailbox, mail_server, clock):
    both_branches(firm, mail_rule(firm))
    offers(firm, "a")
    job = firm.all(Job).get()
    mail_server.script(451, 554, 554)
    sweep()
    assert firm.tasks() == []

    clock.advance(minutes=5)
    assert sweep()["failed"] == 1
    by_hand.retry(firm.actor, job)
    assert sweep()["failed"] == 1
    assert firm.tasks() == ["After failure"]

    by_hand.retry(firm.actor, job)
    sweep()
    assert firm.tasks() == ["After failure", "After success"]


def test_doubt_starts_nothing_until_a_person_vouches(firm, mailbox, mail_server):
    both_branches(firm, mail_rule(firm))
    offers(firm, "a")
    mail_server.script(DROP)
    sweep()
    assert firm.jobs() == ["unknown"]
    by_hand.mark_done(firm.actor, firm.all(Job).get(), "She has answered")
    assert firm.tasks() == ["After success"]


def test_nothing_is_made_up_for_a_failure_that_has_been_mended(firm, mailbox, clock):
    follower(firm, mail_rule(firm), "rule.failed", delay="1h")
    contact = firm.contact()
    firm.deal(stage=firm.offer, contact=contact)
    sweep()
    contacts.update(firm.actor, contact, email="sam@example.org")
    by_hand.retry(firm.actor, firm.all(Job).first())
    sweep()
    sweep_at(clock, "2027-03-01 10:00")
    assert firm.journal()[1:] == [("ok", ""), ("skipped", "no_longer_true")]


def test_a_skipped_job_starts_nothing(firm, clock):
    both_branches(firm, firm.rule())
    firm.move(firm.deal(stage=firm.offer), firm.lost)
    sweep_at(clock, "2027-03-01 10:00")
    assert firm.jobs() == ["skipped"]


def test_a_step_that_now_follows_another_rule_is_skipped(firm, clock):
    step = follower(firm, firm.rule(delay="now"), delay="1h")
    firm.deal(stage=firm.offer)
    firm.edit(step, trigger_params={"rule_id": firm.rule().pk})
    sweep_at(clock, "2027-03-01 10:00")
    assert firm.journal()[-1] == ("skipped", "rule_changed")


def test_a_batch_pays_nothing_for_steps_that_do_not_follow_it(firm, clock):
    def cost_of_a_batch():
        firm.deals(25, firm.offer)
        clock.advance(hours=1)
        return count_statements(sweep)

    rule = firm.rule()
    alone = cost_of_a_batch()
    follower(firm, rule, mode="off")
    follower(firm, firm.rule(trigger="deal.lost"))
    assert cost_of_a_batch() == alone
    assert not firm.all(Event).filter(type="rule.succeeded").exists()


def test_a_step_sees_the_owner_and_stage_that_the_steps_before_wrote(firm, mailbox, mail_server):
    sam = firm.member("sam")
    assign = firm.rule(action="assign_owner", params={"user_ids": [sam.pk]})
    move = follower(firm, assign, action="move_stage", params={"stage_id": firm.won.pk})
    text = "{{ owner.name }} has {{ deal.title }} in {{ stage.name }}"
    follower(firm, move, action="send_email", params={"to": "owner"}, message=text)
    deals.update(firm.actor, firm.deal(stage=firm.offer), title="Renamed")
    foreseen = Forecast(firm.company, 1)[:3][-1].prediction.text
    by_hand.run_now(firm.actor, firm.all(Job).get())
    sweep()

    mail = firm.all(Message).get()
    assert (mail.recipient, mail.body, foreseen) == (sam.email, "sam has Roof in Won", mail.body)
