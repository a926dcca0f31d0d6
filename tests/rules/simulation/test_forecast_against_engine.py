"""If nobody does anything, the engine does what the forecast has said."""

from datetime import timedelta

import pytest
from django.utils import timezone

from rules.engine.sweep import drain
from rules.models import Job
from rules.simulation.forecast import Forecast
from tests.rules.simulation.histories import History, make_rules
from tests.rules.timers.samples import date_rule

FATES = {"succeeded": "act", "skipped": "skip", "failed": "fail"}


@pytest.mark.parametrize("seed", range(3))
def test_on_a_random_history(firm, clock, seed):
    history = History(firm, clock, seed)
    make_rules(firm)
    history.play(days=4)
    ended = list(firm.all(Job).exclude(status="queued").values_list("pk", flat=True))
    foreseen = [
        (e.at, e.job.rule_id, e.job.deal_id or 0, e.prediction.verdict.value, e.prediction.code)
        for e in Forecast(firm.company, 7)[:500]
    ]
    history.run_until(timezone.now() + timedelta(days=7))
    jobs = firm.all(Job).exclude(pk__in=ended).exclude(status="queued")
    done = [(j.due_at, j.rule_id, j.deal_id or 0, FATES[j.status], j.code) for j in jobs]
    assert done and sorted(foreseen) == sorted(done)


def test_of_jobs_due_together_the_one_made_first_goes_first(firm, clock):
    clock.set("2027-03-01T09:00+01:00")
    date_rule(firm), firm.rule(delay="3d", action="move_stage", params={"stage_id": firm.won.pk})
    firm.deal(stage=firm.offer, close_date="2027-03-05")
    first, second = Forecast(firm.company, 7)[:10]
    assert first.at == second.at
    assert [(e.job.rule.action, e.prediction.verdict) for e in (first, second)] == [
        ("move_stage", "act"),
        ("create_task", "skip"),
    ]
    clock.set(first.at.isoformat())
    drain()
    assert firm.jobs() == ["succeeded", "skipped"]


def test_a_date_counts_if_an_earlier_job_brings_the_deal_to_its_stage(firm, clock):
    date_rule(firm, stage=firm.negotiation, message="{{ deal.title }} is in {{ stage.name }}")
    firm.rule(action="move_stage", params={"stage_id": firm.negotiation.pk})
    firm.deal(stage=firm.offer, close_date="2027-03-05")
    firm.deal("Gate", firm.lead, close_date="2027-03-05")
    foreseen = [entry.prediction.text for entry in Forecast(firm.company, 7)[:10]]
    for days in (1, 6):
        clock.advance(days=days)
        drain()
    assert foreseen[1:] == firm.tasks() == ["Roof is in Negotiation"]
