"""How often for each record, shadow mode and roll-out."""

from datetime import timedelta

import pytest
from django.utils import timezone

from firmspace.crm.services import deals
from firmspace.events.models import Event
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.outbound.models import Dependency
from journal.models import Line
from rules.engine.executors import outside
from rules.engine.queue.lanes import find_lanes
from rules.engine.results import calls
from rules.engine.sweep import drain, sweep
from rules.models import Incident, Job
from tests.billing import customer
from tests.refusals import refused
from tests.rules.outside import hook_rule, mail_rule
from tests.servers.scripted import DROP

ACTED, TOO_OFTEN = ("ok", ""), ("skipped", "already_acted")


def come_back(firm, deal):
    firm.move(deal, firm.lead)
    firm.move(deal, firm.offer)


def repeat_event(firm, rule, times):
    """More due jobs about the record of the newest event, none of which replaces another."""
    for _ in range(times):
        event = firm.all(Event).filter(type=rule.trigger).last()
        event.pk = None
        event.save()
        when = {"due_at": event.at, "run_at": event.at}
        Job.objects.create(company=firm.company, rule=rule, event=event, **when)


def test_once_ever_is_for_each_record_and_outlives_the_history(firm, clock):
    firm.rule(delay="now", frequency="once")
    deal = firm.deal("First", firm.offer)
    firm.all(Job).delete()
    firm.all(Event).delete()
    clock.advance(days=1000)
    come_back(firm, deal)
    firm.deal("Second", firm.offer)
    assert firm.journal() == [ACTED, TOO_OFTEN, ACTED]


def test_the_days_count_from_the_last_act(firm, clock):
    firm.rule(delay="now", frequency="once_in_days", frequency_days=7)
    deal = firm.deal(stage=firm.offer)
    for moment in ("2027-03-08 08:59", "2027-03-08 09:00", "2027-03-14 09:00"):
        clock.set(moment)
        come_back(firm, deal)
    assert firm.journal() == [ACTED, TOO_OFTEN, ACTED, TOO_OFTEN]


def test_a_skipped_or_shadowed_job_uses_nothing_up(firm, clock):
    rule = firm.rule(frequency="once", mode="shadow")
    deal = firm.deal(stage=firm.offer)
    clock.advance(hours=1)
    sweep()
    firm.edit(rule, mode="live")
    come_back(firm, deal)
    come_back(firm, deal)
    clock.advance(hours=1)
    sweep()
    assert firm.journal() == [("shadow", "shadow"), ("skipped", "left_stage"), ACTED]


def test_what_a_rule_did_before_it_was_rationed_counts(firm):
    rule = firm.rule(delay="now")
    deal = firm.deal(stage=firm.offer)
    firm.edit(rule, frequency="once")
    come_back(firm, deal)
    assert firm.journal() == [ACTED, TOO_OFTEN]


def test_it_holds_within_a_batch_and_among_racing_workers(firm, clock, children):
    rule = firm.rule(trigger="contact.created", frequency="once")
    firm.contact()
    repeat_event(firm, rule, 99)
    clock.advance(hours=1)
    children.race(*[(drain,)] * 3)
    assert len(firm.tasks()) == 1
    assert firm.jobs().count("skipped") == 99


@pytest.mark.parametrize(
    ("answer", "statuses"),
    [
        (None, ["succeeded", "skipped", "skipped"]),
        (554, ["failed", "succeeded", "skipped"]),
        (DROP, ["unknown", "skipped", "skipped"]),
    ],
)
def test_a_call_uses_it_up_unless_it_is_known_to_have_failed(
    firm, mailbox, mail_server, answer, statuses
):
    rule = mail_rule(firm, trigger="contact.created", frequency="once")
    customer(firm)
    repeat_event(firm, rule, 2)
    mail_server.script(answer)
    drain()
    assert sorted(firm.jobs()) == sorted(statuses)
    assert len(mail_server.received) == 1


def test_a_job_waits_for_the_end_of_its_rivals_call(firm, endpoint, receiver, monkeypatch):
    rule = hook_rule(firm, endpoint, trigger="contact.created", frequency="once")
    firm.contact()
    repeat_event(firm, rule, 1)
    monkeypatch.setattr("firmspace.outbound.health.calls_allowed", lambda dependency: 2)
    [lane] = find_lanes(timezone.now())

    (first, _call), _rival = outside.prepare(outside.claim([(lane, 2)]))
    assert firm.jobs() == ["running", "queued"]

    calls.failure(first, CallFailed(ErrorClass.PERMANENT, "refused", "Refused."))
    drain()
    assert (firm.jobs(), len(receiver.messages())) == (["failed", "succeeded"], 1)


def test_shadow_mode_journals_the_plan_even_during_an_outage(firm, endpoint, receiver):
    firm.all(Dependency).update(state="down", probe_at=timezone.now() + timedelta(hours=1))
    firm.rule(delay="now", mode="shadow")
    hook_rule(firm, endpoint, mode="shadow")
    mail_rule(firm, mode="shadow")
    firm.deal(stage=firm.offer)
    drain()

    assert (firm.tasks(), receiver.messages(), list(firm.all(Incident))) == ([], [], [])
    assert (firm.jobs(), firm.journal()) == (["skipped"] * 3, [("shadow", "shadow")] * 3)
    task, hook, mail = firm.all(Line).values_list("message", flat=True)
    assert task == "Create the task “Follow up on Roof” for acme owner."
    assert hook.startswith("Call the webhook")
    assert mail.startswith("It would fail: There is no mailbox")


def test_a_rollout_keeps_its_records_and_is_checked_again(firm, clock):
    rule = firm.rule(rollout=30)
    ids = [deal.pk for deal in firm.deals(200, firm.offer)]

    def chosen():
        found = set(firm.all(Job).values_list("deal_id", flat=True))
        firm.all(Job).delete()
        for stage in (firm.lead, firm.offer):
            deals.update_all([(firm.actor, pk, {"stage": stage}) for pk in ids])
        return found

    first = chosen()
    firm.edit(rule, rollout=60)
    assert chosen() == first
    assert 30 < len(first) < 90
    assert first < chosen()
    firm.edit(rule, rollout=0)
    clock.advance(hours=1)
    drain()
    assert set(firm.journal()) == {("skipped", "not_in_rollout")}


def test_bad_settings_are_refused_by_name(firm):
    assert refused(firm.rule, frequency="once_in_days") == {"frequency_days": "required"}
    assert refused(firm.rule, frequency="often") == {"frequency": "invalid_choice"}
    assert refused(firm.rule, rollout=101) == {"rollout": "max_value"}
    assert refused(firm.rule, rollout=-1) == {"rollout": "min_value"}
