from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from rules.engine.queue import transitions
from rules.engine.sweep import drain
from rules.models import Job, Rule
from tests.admin.pages import Form, url
from tests.api.client import refusal
from tests.rules.timers.samples import follower, idle_rule

LARGE = [{"field": "deal.amount", "op": "gt", "value": "100"}]


@pytest.fixture
def rule(clock, firm):
    rule = firm.rule(delay="1d")
    for amount in (50, 500, 5000):
        firm.deal(stage=firm.offer, amount=amount)
    return rule


def hours_to_go(firm):
    return [(job.run_at - timezone.now()) / timedelta(hours=1) for job in firm.all(Job)]


def test_the_outlook_is_what_then_happens(rule, api, firm, clock):
    change = {"conditions": LARGE, "delay": "1h"}
    clock.advance(hours=2)
    impact = api.post(f"rules/{rule.pk}/impact", change).json()
    assert (impact["before"]["act"], impact["earlier"], impact["due_at_once"]) == (3, 3, 3)
    assert impact["recomputed"] == {"act": 2, "skip": 1, "fail": 0, "wait": 0}
    assert firm.all(Rule).get().version == 1
    api.patch(f"rules/{rule.pk}", change | {"waiting_jobs": "recompute"})
    drain()
    assert Counter(firm.jobs()) == {"succeeded": 2, "skipped": 1}


def test_the_outlook_counts_failures_even_while_paused(rule, api):
    change = {"action": "send_email", "mode": "paused"}
    assert api.post(f"rules/{rule.pk}/impact", change).json()["kept"]["fail"] == 3


def test_recomputing_leaves_retries_postponed_jobs_and_outsiders_alone(rule, api, firm, outsider):
    outsider.rule(delay="1d")
    outsider.deal(stage=outsider.offer)
    retrying, postponed, _plain = firm.all(Job)
    [retrying] = transitions.claim([retrying], retrying.run_at)
    transitions.requeue(retrying, retrying.due_at)
    transitions.reschedule(transitions.rows_of([postponed]), timezone.now() + timedelta(hours=30))
    assert api.post(f"rules/{rule.pk}/impact", {"delay": "3d"}).json()["left_alone"] == 2
    api.patch(f"rules/{rule.pk}", {"delay": "3d", "waiting_jobs": "recompute"})
    assert (hours_to_go(firm), hours_to_go(outsider)) == ([24, 30, 72], [24])
    assert all(job.due_at == job.run_at for job in firm.all(Job)[2:])


def test_the_api_keeps_unless_told_otherwise(rule, api, firm):
    api.patch(f"rules/{rule.pk}", {"delay": "3d"})
    unknown = api.patch(f"rules/{rule.pk}", {"waiting_jobs": "drop"})
    assert refusal(unknown) == (422, {"waiting_jobs": "invalid_choice"})
    assert (
        api.patch(f"rules/{rule.pk}", {"delay": "?", "waiting_jobs": "cancel"}).status_code == 422
    )
    assert (hours_to_go(firm), firm.jobs()) == ([24] * 3, ["queued"] * 3)


@pytest.mark.parametrize(
    ("choice", "hours", "status"),
    [("keep", 24, "queued"), ("recompute", 72, "queued"), ("cancel", 24, "cancelled")],
)
def test_the_form_asks_first(rule, boss, firm, choice, hours, status):
    form = Form(boss, url(rule))
    assert "3 jobs would be due later" in form.submit(delay="3d").text
    assert firm.all(Rule).get().delay == "1d"
    form.submit(delay="3d", waiting_jobs=choice)
    assert firm.all(Rule).get().delay == "3d"
    assert (hours_to_go(firm), firm.jobs()) == ([hours] * 3, [status] * 3)


def test_a_new_name_needs_no_question(rule, boss, firm):
    Form(boss, url(rule)).submit(name="Chase")
    assert firm.all(Rule).get().name == "Chase"


def test_kept_and_recomputed_times_give_way_to_working_hours(rule, api, boss, firm, clock):
    clock.set("2027-03-05 12:00")
    drain()
    deal = firm.deal(stage=firm.offer)
    page = Form(boss, url(rule)).submit(working_hours="on").text
    assert "1 job is due outside working hours" in page and "→ 8 Mar 2027, 09:00" in page
    clock.set("2027-03-05 20:00")
    impact = api.post(f"rules/{rule.pk}/impact", {"working_hours": True, "delay": "now"}).json()
    assert (impact["held_back"], impact["due_at_once"], impact["later"]) == (1, 0, 1)
    firm.edit(rule, working_hours=True)
    assert "Planned for 8 Mar 2027, 09:00" in boss.get(deal.get_absolute_url()).text


def test_the_outlook_knows_what_other_rules_do_first(rule, api, firm):
    firm.rule(trigger="deal.created", action="move_stage", params={"stage_id": firm.won.pk})
    firm.deal(stage=firm.offer)
    impact = api.post(f"rules/{rule.pk}/impact", {"delay": "now"}).json()
    assert (impact["kept"]["skip"], impact["recomputed"]["skip"]) == (1, 0)


def test_the_outlook_counts_what_was_done_before_a_new_frequency_limit(clock, api, firm):
    rule, deal = firm.rule(stage=None), firm.deal()
    clock.advance(hours=1)
    drain()
    firm.move(deal, firm.offer)
    assert api.post(f"rules/{rule.pk}/impact", {"frequency": "once"}).json()["kept"]["skip"] == 1


def test_saving_a_time_rule_says_what_becomes_of_its_dates(clock, boss, firm):
    rule = idle_rule(firm)
    firm.deal()
    clock.advance(days=8)
    form = Form(boss, url(rule))
    assert "1 upcoming job will no longer be made" in form.submit(stage=firm.offer.pk).text
    assert "For 1 record the new time has passed" in form.submit(**{"deal.idle-days": 7}).text
    form.submit(**{"deal.idle-days": 7, "waiting_jobs": "keep"})
    drain()
    assert firm.tasks() == ["Nudge Roof"]


def switch_off(boss, *rules, **answer):
    chosen = {"action": "switch_off", "_selected_action": [rule.pk for rule in rules]}
    return boss.post(url(Rule, "changelist"), chosen | answer, follow=True).text


def test_switching_a_time_rule_off_counts_its_dates(clock, boss, firm):
    rule = idle_rule(firm)
    firm.deals(2), firm.deal(stage=firm.won)
    page = switch_off(boss, rule)
    assert "2 upcoming jobs" in page and "No jobs are waiting" not in page


def test_switching_a_step_off_names_the_later_ones_that_go_on(clock, boss, firm):
    first = firm.rule(delay="now")
    third = follower(firm, follower(firm, first), name="Third", delay="1d")
    firm.deal(stage=firm.offer)
    warning = "1 job of a later step goes on waiting. To stop it, switch off “Third” too."
    assert warning in switch_off(boss, first)
    assert "later step" not in switch_off(boss, first, third)
    assert warning in switch_off(boss, first, post="yes")
