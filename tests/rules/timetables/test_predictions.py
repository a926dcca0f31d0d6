import pytest

from firmspace.crm.models import Notification
from firmspace.crm.services import tasks
from rules.admin.switching import cost
from rules.authoring.service import rules
from rules.models import Review
from rules.simulation import forecast
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.simulation.impact import impact
from rules.simulation.past import rounds as past_rounds
from rules.simulation.why_not.accounts import why_not
from rules.templatetags.simulation import work_ahead
from tests.admin.pages import Form, url
from tests.billing import issued, pay
from tests.rules.timers.samples import sweep_at
from tests.rules.timetables.samples import NO_TASK, digest, notified, scheduled

pytestmark = pytest.mark.usefixtures("clock")
DEALS = {"over": "deals"}


def test_the_forecast_has_a_month_of_rounds(firm):
    deal, rule = firm.deal(), scheduled(firm, DEALS)
    firm.deal("Won", firm.won)
    scheduled(firm, {"every": "month", "on": [1]})
    assert [f"{e.at:%m-%d} {e.about}" for e in Forecast(firm.company, 365)[:9]] == [
        *(f"03-{day:02} Roof" for day in (8, 15, 22, 29)),
        "04-01 ",
    ]
    assert len(work_ahead(deal, 9)) == 4
    rule.waiting = 0
    assert cost([rule]).startswith("The schedule stops")
    firm.edit(rule, mode="paused")
    assert work_ahead(deal, 9) == []


def test_a_coming_digest_sees_what_jobs_will_have_done(firm, clock):
    firm.deal("Stays")
    firm.rule(delay="1d")
    firm.deal("Gets a task", firm.offer)
    rule = digest(firm, conditions=[NO_TASK])
    [entry] = Forecast(firm.company, 7, rule.pk)[:9]
    sweep_at(clock, "2027-03-02 09:00")
    sweep_at(clock, "2027-03-08 08:00")
    assert notified(firm) == [(entry.about, entry.prediction.text)]
    assert "Gets a task" not in entry.prediction.text


def test_a_forecast_that_cannot_look_at_all_records_says_so(firm, monkeypatch):
    monkeypatch.setattr(forecast, "TIMERS", 2)
    firm.deals(3)
    digest(firm)
    ahead = Forecast(firm.company, 7)
    assert len(ahead) == 1 and ahead.is_partial


def test_the_backtest_tells_what_each_round_really_did(firm, clock):
    first, invoice = firm.deal("First"), issued(firm)
    made = [
        digest(firm, conditions=[NO_TASK]),
        digest(firm, {"over": "invoices"}),
        scheduled(firm, DEALS, action="notify"),
        scheduled(firm, {"over": "invoices"}, action="notify"),
        scheduled(firm, action="notify"),
    ]
    steps = {
        "08": lambda: (firm.deal("Second", owner=firm.member("ann")), pay(firm, invoice, 400)),
        "15": lambda: (tasks.create(firm.actor, title="Call", deal=first), pay(firm, invoice, 600)),
        "22": lambda: firm.move(first, firm.won),
        "29": lambda: None,
    }
    for day, step in steps.items():
        sweep_at(clock, f"2027-03-{day} 08:00")
        clock.advance(hours=1)
        step()
    for rule in made:
        told = [
            (i.happened_at, i.prediction.code, i.prediction.text) for i in backtest(rule, 28).items
        ]
        bodies = dict(firm.all(Notification).values_list("job_id", "body"))
        real = [(job.event.at, job.code, bodies.get(job.pk, "")) for job in rule.jobs.all()]
        assert sorted(told) == sorted(real) != []


def test_a_backtest_of_too_many_rounds_takes_the_latest(firm, clock, monkeypatch):
    monkeypatch.setattr(past_rounds, "MOST_VISITS", 4)
    firm.deals(2)
    rule = scheduled(firm, DEALS)
    clock.set("2027-03-30")
    result = backtest(rule)
    assert result.matched == 4 and "only the time since 15 Mar" in result.unknowns[0]


def test_dry_runs_and_why_not(firm):
    idle, busy, won = firm.deal("Idle"), firm.deal("Busy"), firm.deal("Won", firm.won)
    tasks.create(firm.actor, title="Call", deal=busy)
    listing, each = digest(firm, conditions=[NO_TASK]), scheduled(firm, DEALS)

    run = dry_run(listing, busy)
    assert [check.label for check in run.checks if not check.passed] == [
        "The digest lists this record"
    ]
    assert run.prediction.text.startswith("• Idle") and f"{run.due_at:%d %H}" == "08 07"
    assert [dry_run(each, deal).prediction.verdict for deal in (idle, won)] == ["act", "no_job"]
    assert dry_run(scheduled(firm), None).prediction.verdict == "act"
    told = [why_not(deal, [listing])[0].dates[-1][1] for deal in (idle, busy, won)]
    assert "will list it" in told[0] and "open tasks" in told[1] and "closed" in told[2]


def test_the_impact_of_a_condition_on_a_waiting_digest(firm, clock):
    tasks.create(firm.actor, title="Call", deal=firm.deal())
    rule = digest(firm, delay="1h")
    sweep_at(clock, "2027-03-08 08:00")
    told = impact(rule, rules.validate(firm.actor, rule, conditions=[NO_TASK]))
    assert (told.before.act, told.kept.act, told.kept.skip) == (1, 0, 1)


def test_why_the_last_round_left_a_deal_out(firm, clock):
    task = tasks.create(firm.actor, title="Call", deal=firm.deal())
    rule = digest(firm, conditions=[NO_TASK])
    sweep_at(clock, "2027-03-08 08:00")
    clock.advance(hours=1)
    tasks.update(firm.actor, task, done=True)
    _next_time, ahead, behind = (line for _record, line in why_not(task.deal, [rule])[0].dates)
    assert "will list it" in ahead
    assert behind.startswith("It was left out on 8 Mar 2027, 08:00.") and "open tasks" in behind
    assert len(why_not(firm.deal("New", firm.won), [rule])[0].dates) == 2


def test_a_rule_about_no_record_is_tried_without_a_deal(boss, firm):
    form = Form(boss, url(rule := scheduled(firm)))
    form.path = url(rule, "trial")
    assert "Would act" in form.submit(trial="dry_run").text


def test_a_deals_page_names_a_daily_rule_once(firm, boss):
    scheduled(firm, DEALS | {"every": "day", "on": []}, name="Daily round")
    firm.rule(name="Follow up", delay="3d")
    page = boss.get(firm.deal(stage=firm.offer).get_absolute_url()).text
    assert (page.count("Daily round"), page.count("Planned for")) == (1, 2)
    assert "30 more times, until 1 Apr 2027, 08:00" in page


def test_an_approval_hides_the_notes_of_its_round(firm, boss, clock):
    firm.deal()
    scheduled(firm, DEALS, mode="review")
    sweep_at(clock, "2027-03-08 08:00")
    page = boss.get(firm.all(Review).get().get_absolute_url()).text
    assert "Roof" in page and "round." not in page
