"""Whatever the rules, the deals and the edits: the engine then does what was predicted.

`PREDICTION_EXAMPLES=2000` searches for longer, and with other examples on each run.
"""

import os
import re
from collections import Counter
from dataclasses import asdict, replace
from itertools import count

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, Phase, assume, given, settings, strategies as st

from firmspace.crm.models import Deal
from firmspace.events.models import Change, Event
from rules.actions import LOCAL
from rules.admin.switching import cost
from rules.authoring import waiting
from rules.authoring.service import rules
from rules.engine.decision.facts.activity import activity_of
from rules.engine.queue.transitions import waiting_jobs
from rules.models import Job, Review, Rule
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.simulation.impact import impact
from rules.simulation.predictions import changes_records
from rules.simulation.why_not.accounts import why_not
from rules.templatetags.simulation import work_ahead
from rules.triggers import TIMED
from rules.triggers.chains import Chains
from tests.firm import Firm
from tests.rules.simulation import scenarios
from tests.rules.simulation.test_backtest_against_engine import (
    comparable,
    predicted,
    really,
    without_verb,
)

SEARCH = int(os.environ.get("PREDICTION_EXAMPLES", 0))
DAYS = 60  # by then, all has happened that will
FATES = {"succeeded": "act", "skipped": "skip", "failed": "fail"}


# What the engine has done


def end_of(job):
    if job.status not in FATES:
        return job.rule_id, job.deal_id, "waits"
    attempt, fate = job.tries.last(), FATES[job.status]
    said = without_verb(fate, attempt.message)
    return job.rule_id, job.deal_id, fate, attempt.started_at, job.code, said


def foreseen_end(entry):
    job, told = entry.job, entry.prediction
    if entry.waits_for:
        return job.rule_id, job.deal_id, "waits"
    said = without_verb(told.verdict, told.message)
    return job.rule_id, job.deal_id, told.verdict.value, entry.at, told.code, said


def has_race(jobs):
    """Calls run beside the local jobs. Of two that are due together, either may be first."""
    times = [(job, attempt.started_at) for job in jobs for attempt in job.tries.all()]
    return any(
        sent_at == written_at and mail.pk < write.pk and affects(write, mail)
        for mail, sent_at in times
        for write, written_at in times
        if mail.rule.action == "send_email"
    )


def affects(write, job):
    if activity_of(job.rule):  # which may be about another deal of its customer
        return changes_records(write.rule) or adds_or_closes(write.rule)
    return write.deal_id == job.deal_id and changes_records(write.rule)


def adds_or_closes(rule):
    return rule.action in LOCAL and LOCAL[rule.action].shows_in_activity


def is_undisturbed(firm):
    """The dry run and "why not?" take the deal as it is now."""
    all_rules = firm.all(Rule)
    is_counted = any(map(activity_of, all_rules)) and any(map(adds_or_closes, all_rules))
    return not (is_counted or any(map(changes_records, all_rules)))


# Each prediction is made before its `yield`, and held to the jobs that then came to their end.


def forecast(firm):
    ahead = Forecast(firm.company, DAYS)
    whole = Counter(map(foreseen_end, ahead[:500]))
    paged = [entry for start in range(0, len(ahead), 3) for entry in ahead[start : start + 3]]
    jobs = yield
    assert whole == Counter(map(foreseen_end, paged)) == Counter(map(end_of, jobs))


def page_of_each_deal(firm):
    shown = [entry for deal in firm.all(Deal) for entry in work_ahead(deal, 500)]
    jobs = yield
    assert Counter(map(foreseen_end, shown)) == Counter(map(end_of, jobs))


def numbers_in_the_cost(rule):
    rule.waiting = waiting_jobs(rule).count()
    text = cost([rule])
    found = (re.search(rf"(\d+) {words}", text) for words in ("waiting", "upcoming", "jobs? of"))
    return [int(match[1]) if match else 0 for match in found]


def cost_of_switching_off(firm):
    """What it says would be lost or go on is what comes about if the rule stays on."""
    told = {rule: numbers_in_the_cost(rule) for rule in firm.all(Rule)}
    stored = set(firm.all(Job).filter(ended_at=None))
    jobs = yield
    for rule, numbers in told.items():
        later = {step for step, distance in Chains(rule.company_id).from_(rule) if distance}
        own = {job for job in jobs if job.rule == rule}
        assert numbers == [
            len(own & stored),
            len(own - stored),
            sum(j.rule in later for j in stored),
        ]


def why_not_for_each_deal(firm):
    all_rules, known = list(firm.all(Rule)), list(firm.all(Event).values_list("pk", flat=True))
    told = {deal: why_not(deal, all_rules) for deal in firm.all(Deal)}
    yield
    for deal, accounts in told.items():
        rung = firm.all(Event).filter(type__in=TIMED, deal_id=deal.pk).exclude(pk__in=known)
        if is_undisturbed(firm):
            rings = {account.rule.pk: account.rings_at for account in accounts if account.rings_at}
            assert rings == {event.data["timer"]["rule_id"]: event.at for event in rung}
        for account in why_not(deal, all_rules):
            jobs = {answer.job for answer in account.answers} - {None}
            assert jobs == set(account.rule.jobs.filter(deal_id=deal.pk))
            reasons = [answer.reason for answer in account.answers]
            assert all(reasons) and not (
                is_undisturbed(firm) and "no longer stored" in str(reasons)
            )


def dry_runs(firm, rule, new_deal):
    """Of a time rule on each deal, and of a rule that hears of the deal that has just come."""
    is_timed, known = rule.trigger in TIMED, list(rule.jobs.values_list("pk", flat=True))
    hears = rule.trigger in ("deal.stage_entered", "deal.created")
    told = {d: dry_run(rule, d) for d in (firm.all(Deal) if is_timed else [new_deal] * hears)}
    yield
    if not is_undisturbed(firm) or rule.mode != "live":
        return
    for deal, run in told.items():
        jobs = rule.jobs.filter(deal_id=deal.pk).exclude(pk__in=known if is_timed else [])
        assert len(jobs) == (run.prediction.verdict != "no_job")
        is_alone = rule.jobs.filter(deal_id=deal.pk, pk__in=known).count() == (not is_timed)
        if jobs and is_alone and jobs[0].status in FATES:
            _rule, _deal, fate, at, code, _said = end_of(jobs[0])
            assert (run.prediction.verdict, run.due_at, run.prediction.code) == (fate, at, code)


def impact_of_saving(rule, draft, choice):
    told, now = impact(rule, draft), timezone.now()
    waited = {job.pk: job.run_at for job in waiting_jobs(rule)}
    known = list(rule.jobs.values_list("pk", flat=True))
    yield
    if draft.mode != "live" or choice == "cancel" or rule.jobs.filter(ended_at=None).exists():
        return
    jobs = list(rule.jobs.filter(pk__in=waited))
    counts = told.kept if choice == "keep" else told.recomputed
    assert +Counter(asdict(counts)) == Counter(FATES[job.status] for job in jobs)
    ran_at = {job.pk: job.tries.last().started_at for job in jobs}
    for move in told.held_back_examples if choice == "keep" else told.examples:
        assert ran_at[move.job_id] == max(move.new, now)
    if choice == "keep" and not rule.working_hours:
        assert told.held_back == sum(ran_at[pk] > max(at, now) for pk, at in waited.items())
    if rule.trigger in TIMED and choice == "keep":
        made = [job.event.at for job in rule.jobs.exclude(pk__in=known)]
        assert told.dates.at_once <= made.count(now)
        assert told.dates.listed - told.dates.dropped <= len(made)


def meets_a_write(firm, chain):
    """The clock stands still, so the history cannot say which of two rules came first."""
    kinds = ["deal", "task"] if any(map(activity_of, chain)) else ["deal"]
    edits = firm.all(Change).filter(record_type__in=kinds, job_id__isnull=False)
    others = edits.exclude(job_id__in=firm.all(Job).filter(rule__in=chain).values("pk"))
    times = set(firm.all(Job).filter(rule__in=chain).values_list("event__at", "due_at"))
    times |= {(item.happened_at, item.due_at) for item in backtest(chain[-1], DAYS).items}
    return others.filter(at__in=[at for pair in times for at in pair if at]).exists()


def check_backtests(scenario):
    """Of the rules that were live and unchanged throughout, which is what it supposes."""
    firm = scenario.firm
    for rule in firm.all(Rule) if not firm.all(Review).exists() else ():
        chain = [rule, *Chains(rule.company_id).before(rule)]
        is_as_supposed = all(r.mode == "live" and r.pk not in scenario.edited for r in chain)
        if is_as_supposed and not meets_a_write(firm, chain):
            assert comparable(predicted(rule, DAYS)) == comparable(really(rule))


def play(scenario, specs, first_deals, history, last_deal, index, edit, choice):
    firm = scenario.firm
    for spec in specs:
        scenario.add_rule(spec)
    for spec in first_deals:
        scenario.wait(minutes=7)
        scenario.add_deal(spec)
    for hours, (act, *arguments) in history:
        scenario.wait(hours=hours, minutes=7)
        getattr(scenario, act)(*arguments)
    scenario.wait(minutes=7)
    assume(not has_race(firm.all(Job)))
    check_backtests(scenario)

    scenario.wait(hours=index * 13)
    new_deal = scenario.add_deal(last_deal, replace(firm.actor, defers_rules=True))
    rule = scenario.any(Rule, index)
    values = scenario.edited_values(rule, edit)
    draft = rules.validate(firm.actor, rule, **values)
    predictions = [impact_of_saving(rule, draft, choice)]
    predictions += [dry_runs(firm, draft, new_deal)] if draft.trigger in TIMED else []
    for prediction in predictions:
        next(prediction)
    waiting.save(firm.actor, rule, values, choice)

    after_saving = [dry_runs(firm, other, new_deal) for other in firm.all(Rule) if other != rule]
    for predict in (forecast, page_of_each_deal, cost_of_switching_off, why_not_for_each_deal):
        after_saving.append(predict(firm))
    for prediction in after_saving:
        next(prediction)
    ended = list(firm.all(Job).exclude(ended_at=None).values_list("pk", flat=True))
    deals_so_far = set(firm.all(Deal).values_list("pk", flat=True))
    scenario.wait(days=DAYS)
    jobs = list(
        firm.all(Job).exclude(pk__in=ended).select_related("rule").prefetch_related("tries")
    )
    assume(not has_race(jobs))
    # The timers of a deal that a rule has yet to create are not predicted.
    assume(all(job.deal_id in deals_so_far for job in jobs if job.deal_id))
    for prediction in (*after_saving, *predictions):
        with pytest.raises(StopIteration):
            prediction.send(jobs)


@pytest.mark.long
@pytest.mark.any_database
def test_every_prediction_comes_true(transactional_db, clock, network, mail_server):
    numbers = count()

    @settings(
        max_examples=SEARCH or 22,
        derandomize=not SEARCH,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking would replay hundreds of scenarios
        suppress_health_check=list(HealthCheck),
    )
    @given(
        cap=scenarios.one_of(1, 100, 1, 2),
        specs=st.lists(scenarios.RULES, min_size=3, max_size=5),
        first_deals=st.lists(scenarios.DEALS, min_size=2, max_size=3),
        history=scenarios.HISTORIES,
        last_deal=scenarios.DEALS,
        index=scenarios.INDEX,
        edit=scenarios.EDITS,
        choice=scenarios.one_of("keep", "keep", "recompute", "cancel"),
    )
    def run(cap, **drawn):
        clock.set("2027-03-18T09:00")  # a weekend comes soon, and then the clocks change
        firm = Firm(f"firm{next(numbers)}")
        network.mailbox(firm, mail_server)
        play(scenarios.Scenario(firm, clock, cap), **drawn)

    run()
