"""The random scenarios of the simulations' test, with a schedule and a digest among the rules."""

from datetime import timedelta
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings, strategies as st

from rules.authoring import waiting
from rules.authoring.service import rules
from rules.models import Job, Rule, Timer
from rules.simulation.predictions import changes_records
from rules.simulation.present.rounds import AHEAD
from rules.triggers.timetable.trigger import is_digest
from tests.firm import Firm
from tests.rules.simulation import scenarios, test_every_prediction as oracles


class WithSchedules(scenarios.Scenario):
    def rule_values(self, spec):
        values = super().rule_values(spec)
        timetable = {"every": "week", "on": [spec["days"]], "at": "10:30", "over": "deals"}
        if spec["trigger"] in ("schedule", "digest"):
            # The scenario would wait for ever for the round of a paused rule.
            mode = "live" if spec["mode"] == "paused" else spec["mode"]
            values |= {"trigger": "schedule", "trigger_params": timetable, "mode": mode}
        if spec["trigger"] == "digest":
            is_mail, timetable["digest"] = spec["action"] == "send_email", True
            values |= {"frequency": "every_time", "message": "{{ digest.total }}{{ digest.lines }}"}
            values["action"] = "send_email" if is_mail else "notify"
            values["params"] = {"to": "owner"} if is_mail else {}
        return values


def is_decided(jobs):
    """A digest that is due together with a write may list the deal as it was before or after."""
    times = [(job.rule, attempt.started_at) for job in jobs for attempt in job.tries.all()]
    listed = {at for rule, at in times if is_digest(rule)}
    meets_a_write = any(at in listed for rule, at in times if changes_records(rule))
    return not (meets_a_write or oracles.has_race(jobs))


def play(scenario, specs, deals, history, index, edit):
    firm = scenario.firm
    for spec, trigger in zip(specs, ("schedule", None, None, "digest"), strict=True):
        scenario.add_rule(spec | {"trigger": trigger or spec["trigger"]})
    for spec in deals:
        scenario.add_deal(spec)
    for hours, (act, *arguments) in history:
        scenario.wait(hours=hours, minutes=7)
        getattr(scenario, act)(*arguments)
    scenario.wait(minutes=7)
    assume(is_decided(firm.all(Job)))
    oracles.check_backtests(scenario)

    rule = scenario.any(Rule, index)
    values = scenario.edited_values(rule, edit)
    impact = oracles.impact_of_saving(rule, rules.validate(firm.actor, rule, **values), "keep")
    next(impact)
    waiting.save(firm.actor, rule, values, "keep")
    forecast, pages = oracles.forecast(firm), oracles.page_of_each_deal(firm)
    why_not = oracles.why_not_for_each_deal(firm)
    for prediction in (forecast, pages, why_not):
        next(prediction)

    ended = list(firm.all(Job).exclude(ended_at=None).values_list("pk", flat=True))
    scenario.wait(seconds=AHEAD.total_seconds())
    firm.all(Timer).filter(rule__trigger="schedule").delete()  # the forecast ends here
    scenario.wait(seconds=(timedelta(oracles.DAYS) - AHEAD).total_seconds())
    jobs = firm.all(Job).exclude(pk__in=ended).select_related("rule").prefetch_related("tries")
    assume(is_decided(jobs := list(jobs)))
    of_deals = [job for job in jobs if job.deal_id]
    for prediction, real in ((forecast, jobs), (pages, of_deals), (why_not, jobs), (impact, jobs)):
        with pytest.raises(StopIteration):
            prediction.send(real)


@pytest.mark.long
@pytest.mark.any_database
def test_every_prediction_comes_true(transactional_db, clock, network, mail_server):
    numbers = count()

    @settings(
        max_examples=oracles.SEARCH or 6,
        derandomize=not oracles.SEARCH,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(
        specs=st.lists(scenarios.RULES, min_size=4, max_size=4),
        deals=st.lists(scenarios.DEALS, min_size=2, max_size=3),
        history=scenarios.HISTORIES,
        index=scenarios.INDEX,
        edit=scenarios.EDITS,
    )
    def run(**drawn):
        clock.set("2027-03-18T09:00")
        firm = Firm(f"firm{next(numbers)}")
        network.mailbox(firm, mail_server)
        play(WithSchedules(firm, clock, cap=100), **drawn)

    run()
