from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from rules.engine.queue import transitions
from rules.engine.sweep import drain
from rules.models import Job, Rule
from tests.admin.pages import Form, url
from tests.api.client import refusal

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
