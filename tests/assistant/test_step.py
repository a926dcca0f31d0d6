"""The step in the engine: it looks again, reuses its choice, and cannot run away."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from firmspace.assistant.models import Provider
from firmspace.crm.services import deals
from firmspace.events.models import Event
from firmspace.outbound.models import Dependency
from rules.engine import by_hand
from rules.engine.sweep import drain, sweep
from rules.models import Attempt, Consultation, Frequency, Job
from tests.admin.pages import url
from tests.assistant import ai_rule, lines, units_used, written_by_jobs
from tests.rules.outside import open_incidents
from tests.servers.model import call
from tests.servers.scripted import DROP

TASK = call("create_task", title="Call back")


def while_it_thinks(model, reply, change):
    def run():
        try:
            sweep()
        finally:
            connection.close()

    hang = model.hang(reply)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        hang.wait()
        try:
            change()
        finally:
            hang.release()
        running.result()


@pytest.mark.each_database
def test_a_deal_that_moves_meanwhile_is_left_alone(firm, deal, model):
    while_it_thinks(model, TASK, lambda: firm.move(deal, firm.won))
    assert (firm.tasks(), firm.journal()) == ([], [("skipped", "left_stage")])


@pytest.mark.each_database
def test_switching_off_meanwhile_cancels_it_for_good(firm, rule, deal, model):
    while_it_thinks(model, TASK, lambda: firm.edit(firm.edit(rule, mode="off"), mode="live"))
    assert (firm.tasks(), firm.jobs(), firm.journal()) == ([], ["cancelled"], [])
    consultation = firm.all(Consultation).get()
    assert (consultation.write, consultation.input_tokens) == (None, 1000)


@pytest.mark.each_database
def test_a_tool_that_is_withdrawn_meanwhile_is_not_used(firm, rule, deal, model):
    while_it_thinks(model, TASK, lambda: firm.edit(rule, params={"tools": ["add_note"]}))
    assert (firm.tasks(), firm.journal()) == ([], [("skipped", "rule_changed")])


@pytest.mark.each_database
def test_pausing_meanwhile_keeps_the_choice(firm, rule, deal, model):
    while_it_thinks(model, TASK, lambda: firm.edit(rule, mode="paused"))
    assert (firm.tasks(), firm.jobs()) == ([], ["queued"])
    firm.edit(rule, mode="live")
    sweep()
    assert (firm.tasks(), len(model.received), units_used(firm)) == (["Call back"], 1, 1)


def test_a_write_that_fails_is_undone_and_reused_by_a_retry(firm, deal, model, monkeypatch):
    model.script(TASK)
    with monkeypatch.context() as patch:
        patch.setattr("rules.actions.outside.ai.Ai.report", lambda *args: 1 / 0)
        sweep()
    assert (firm.tasks(), firm.journal()) == ([], [("error", "internal_error")])
    by_hand.retry(firm.actor, firm.all(Job).get())
    sweep()
    assert (firm.tasks(), len(model.received), units_used(firm)) == (["Call back"], 1, 1)


@pytest.mark.each_database
def test_a_target_that_is_deleted_before_the_write_is_reported(firm, rule, deal, model):
    other = firm.deal("Other")
    reply = call("add_note", body="A", deal_id=other.pk)
    while_it_thinks(model, reply, lambda: firm.edit(rule, mode="paused"))
    deals.delete(firm.actor, other)
    firm.edit(rule, mode="live")
    sweep()
    assert (written_by_jobs(firm), firm.journal()) == ([], [("error", "record_deleted")])


def test_other_rules_hear_its_write(firm, deal, model):
    firm.rule(trigger="deal.won", delay="now", message="Celebrate")
    model.script(call("move_deal", deal_id=deal.pk, stage_id=firm.won.pk))
    sweep()
    assert lines(firm)[0] == "Moved the deal “Roof” to Won."
    assert firm.tasks() == ["Celebrate"]
    assert firm.all(Event).get(type="deal.won").depth == 1


def test_a_chain_stops_after_depth_three(firm, deal, model):
    ai_rule(firm, trigger="task.created")
    firm.rule(trigger="task.created", delay="now", action="notify")
    model.default = TASK
    drain()
    assert [event.depth for event in firm.all(Event).filter(type="task.created")] == [1, 2, 3, 4]
    assert firm.journal().count(("error", "chain_too_deep")) == 2, "one for each rule"
    assert (len(model.received), units_used(firm)) == (4, 4)


@pytest.mark.parametrize("trouble", [500, 504, DROP, (429, {}, {"Retry-After": "600"})])
def test_a_failed_question_is_retried_and_never_unknown(firm, clock, deal, model, trouble):
    model.script(call("get_deal", deal_id=deal.pk), trouble, TASK)
    drain()
    job = firm.all(Job).get()
    assert (job.status, job.in_doubt, firm.journal()) == ("queued", False, [])
    clock.advance(seconds=599)
    assert (sweep() == {}) == isinstance(trouble, tuple)
    clock.advance(seconds=1)
    sweep()
    assert (firm.tasks(), units_used(firm)) == (["Call back"], 1)
    assert [c.input_tokens for c in firm.all(Consultation)] == [1000, 1000]
    assert not firm.all(Attempt).exclude(sent_at=None)


def test_a_model_that_never_answers_is_cut_off(firm, deal, model, monkeypatch):
    monkeypatch.setattr("firmspace.assistant.conversation.SECONDS", 0.3)
    model.hang(TASK)
    sweep()
    assert (firm.jobs(), firm.all(Attempt).get().error_class) == (["queued"], "transient_error")


@pytest.mark.parametrize(
    ("trouble", "code"),
    [
        ((429, {"error": {"code": "insufficient_quota"}}, {}), "ai_no_credit"),
        ((400, {"error": {"message": "Your credit balance is too low to"}}, {}), "ai_no_credit"),
        (401, "http_401"),
    ],
)
def test_no_credit_or_a_wrong_key_waits_for_a_person(
    firm, clock, deal, model, owner_client, trouble, code
):
    model.script(trouble, call("find_contacts", query="Sample"), TASK)
    drain()
    firm.deal(stage=firm.offer)
    clock.advance(hours=7)
    drain()
    assert (firm.journal(), firm.jobs()) == ([("error", code)], ["failed", "queued"])

    page = url(firm.all(Provider).get())
    assert page in owner_client.get(open_incidents(firm)[0].get_absolute_url()).text
    assert "Test the connection" in owner_client.get(page).text
    owner_client.post(url(firm.all(Provider).get(), "test"))
    sweep()
    assert firm.tasks() == ["Call back"]


def test_the_breaker_opens_and_closes_for_one_company(firm, outsider, clock, rule, model):
    ai_rule(outsider)
    model.default = TASK
    model.stop()
    firm.deals(12, firm.offer)
    drain()
    assert [f.all(Dependency).get().state for f in (firm, outsider)] == ["down", "up"]
    assert firm.all(Attempt).count() < 12 and len(open_incidents(firm)) == 1

    model.start()
    clock.advance(minutes=1)
    drain()
    assert (len(firm.tasks()), units_used(firm), open_incidents(firm)) == (12, 12, [])


def test_with_outbound_off_it_waits(firm, deal, model, settings):
    settings.OUTBOUND = False
    drain()
    assert (firm.jobs(), model.received, units_used(firm)) == (["queued"], [], 0)


def test_without_a_provider_only_this_rule_fails(firm):
    ai_rule(firm)
    firm.rule(delay="now")
    firm.deal(stage=firm.offer)
    sweep()
    assert firm.journal() == [("ok", ""), ("error", "no_ai_provider")]
    assert lines(firm)[1].startswith("No AI provider is set up.")


def test_a_rule_that_acts_once_for_a_deal_counts_its_write(firm, model):
    ai_rule(firm, frequency=Frequency.ONCE)
    model.default = TASK
    deal = firm.deal()
    for stage in (firm.offer, firm.lead, firm.offer):
        firm.move(deal, stage)
        sweep()
    assert (firm.tasks(), len(model.received)) == (["Call back"], 1)
