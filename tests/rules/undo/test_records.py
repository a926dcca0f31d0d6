"""What a job has created is deleted if nobody has touched it. What has gone out stays."""

import pytest

from firmspace.crm.models import Deal, Note, Notification, Task
from firmspace.crm.services import deals, notes, notifications, tasks
from firmspace.mail.models import Message
from rules.engine.sweep import drain
from tests.api.client import Api
from tests.api.test_work import claim, queue, report
from tests.assistant import ai_rule
from tests.billing import draft
from tests.rules.outside import hook_rule, mail_rule, offers
from tests.rules.undo import stages, undo
from tests.servers.model import call

CALLED_OUT = "An e-mail or a call to another system cannot be taken back."
WORKED_ON = "“Renewal” stays, because it has been worked on since."


@pytest.fixture
def renewal(firm):
    params = {"stage_id": firm.lead.pk}
    firm.rule(action="create_deal", params=params, message="Renewal", delay="now")
    firm.deal(stage=firm.offer, contact=firm.contact(email="customer@client.example"))
    return firm.all(Deal).last()


@pytest.mark.parametrize(
    ("action", "model"), [("create_task", Task), ("add_note", Note), ("notify", Notification)]
)
def test_an_untouched_record_is_deleted(firm, action, model):
    firm.rule(action=action, delay="now")
    firm.deal(stage=firm.offer)
    assert firm.all(model).count() == 1

    assert undo(firm) == (1, [])
    assert not firm.all(model).exists()


def test_an_untouched_deal_is_deleted(firm, renewal):
    assert undo(firm) == (1, [])
    assert stages(firm) == ["Offer"]


def test_a_deal_that_has_gained_something_stays(firm, renewal):
    tasks.create(firm.actor, title="Call", deal=renewal)
    notes.create(firm.actor, body="Interested", deal=renewal)
    draft(firm, contact=renewal.contact, deal=renewal)

    count, [reason] = undo(firm)

    assert (count, stages(firm)) == (0, ["Offer", "Lead"])
    assert reason.startswith("“Renewal” stays, because more belongs to it now: ")
    assert all(kind in reason for kind in ("Tasks", "Notes", "Documents"))


def test_a_deal_that_was_edited_stays_even_if_it_looks_the_same(firm, renewal):
    deals.update(firm.actor, renewal, amount=5)
    deals.update(firm.actor, renewal, amount=None)

    assert undo(firm) == (0, [WORKED_ON])


def test_a_completed_task_stays(firm):
    firm.rule(message="Renewal", delay="now")
    firm.deal(stage=firm.offer)
    tasks.update(firm.actor, firm.all(Task).get(), done=True)

    assert undo(firm) == (0, [WORKED_ON])


def test_a_notification_that_was_read_or_mailed_stays(firm):
    firm.rule(action="notify", delay="now")
    firm.deals(2, firm.offer)
    read, mailed = firm.all(Notification)
    notifications.update(firm.actor, read, read=True)
    firm.all(Notification).filter(pk=mailed.pk).update(mail_claim="sent")

    seen = "The notification has been read, or may have gone out by e-mail."
    assert undo(firm) == (0, [seen, seen])


def test_mails_and_calls_are_never_said_to_be_undone(firm, mailbox, endpoint):
    mail_rule(firm)
    hook_rule(firm, endpoint)
    offers(firm, "anna")
    drain()

    assert undo(firm) == (0, [CALLED_OUT, CALLED_OUT])
    assert firm.all(Message).count() == 1


def test_nor_is_the_work_of_an_external_worker(firm):
    queue(firm)
    api = Api(firm)
    report(api, claim(api)[0], "complete")

    assert undo(firm) == (0, [CALLED_OUT])


def test_an_ai_steps_write_goes_back_and_what_it_set_off_is_judged_anew(firm, model, clock):
    step = ai_rule(firm)
    firm.rule(trigger="deal.lost")
    deal = firm.deal(stage=firm.offer)
    model.script(call("move_deal", deal_id=deal.pk, stage_id=firm.lost.pk))
    drain()

    assert undo(firm, step.jobs.all()) == (1, [])
    clock.advance(hours=1)
    drain()
    assert (stages(firm), firm.journal()[-1]) == (["Offer"], ("skipped", "no_longer_true"))


def test_an_ai_steps_mail_does_not(firm, model, mailbox):
    step = ai_rule(firm)
    [deal] = offers(firm, "anna")
    model.script(call("send_email", contact_id=deal.contact_id, subject="Hi", body="Hello"))
    drain()

    reason = "It queued an e-mail, which is a job of its own and cannot be taken back."
    assert undo(firm, step.jobs.all()) == (0, [reason])
