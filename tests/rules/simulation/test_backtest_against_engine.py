from collections import Counter

import pytest

from rules.simulation import loop
from rules.simulation.backtest import backtest
from rules.simulation.past.timeline import Timeline
from tests.rules.simulation.histories import History, make_rules

FATES = {"succeeded": "act", "skipped": "skip", "failed": "fail", "queued": "wait"}


def really(rule):
    for job in rule.jobs.prefetch_related("tries"):
        said = "".join(attempt.message for attempt in job.tries.all())
        yield job.deal_id, job.due_at, FATES[job.status], job.code, said


def predicted(rule, days):
    for item in backtest(rule, days, shown=1000).items:
        if (told := item.prediction).verdict != "no_job":
            yield item.deal_id, item.due_at, told.verdict, told.code, told.message


def without_verb(verdict, said):
    """A plan and a report differ in their verb, which is mostly their first word."""
    return said.replace("would be", "was").partition(" ")[2] if verdict == "act" else said


def comparable(rows):
    return Counter(
        (*row, verdict, code, without_verb(verdict, said)) for *row, verdict, code, said in rows
    )


def play(firm, clock, seed, days):
    history = History(firm, clock, seed)
    rules = make_rules(firm)
    history.play(days)
    return rules


@pytest.mark.parametrize(("seed", "batch"), [(1, loop.BATCH), (2, 3), (3, 1)])
def test_it_predicts_exactly_what_the_engine_did(firm, outsider, clock, monkeypatch, seed, batch):
    monkeypatch.setattr(loop, "BATCH", batch)
    clock.set("2027-03-15T09:00")  # the clocks change and Easter falls within the month
    rules = play(firm, clock, seed, 24)
    outsider.deal(stage=outsider.offer)

    for rule in rules:
        assert comparable(predicted(rule, 24)) == comparable(really(rule)), vars(rule)
    assert set(firm.jobs()) == set(FATES)


@pytest.mark.any_database
def test_the_comparison_notices_a_backtest_that_judges_by_today(firm, clock, monkeypatch):
    rules, at = play(firm, clock, 1, 8), Timeline.at
    monkeypatch.setattr(Timeline, "at", lambda line, moment: at(line, moment.replace(year=2100)))

    assert any(comparable(predicted(rule, 8)) != comparable(really(rule)) for rule in rules)
