"""Random rules that hear each other: the engine then does what the forecast has said."""

from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from rules.models import Job
from tests.firm import Firm
from tests.rules.simulation import scenarios, test_every_prediction as every

one_of = scenarios.one_of
RULES = st.fixed_dictionaries(
    {
        "hears": one_of("entered", "won", "stage.name", "owner.name", "deal.amount", "step"),
        "does": one_of("offer", "lead", "won", "assign", "amount", "task"),
        "stage": one_of(None, None, "lead", "offer"),
        "delay": one_of("now", "1h", "5h", "1d"),
        "announce": one_of(True, True, True, False),
        "frequency": one_of("every_time", "every_time", "once"),
        "conditions": one_of([], [], [scenarios.BIG]),
    }
)


def has_one_order(specs):
    """Immediate rules that are set off together run in an order that no forecast knows."""
    return sum(spec["delay"] == "now" for spec in specs) < 2


def add_rule(scenario, leader, hears, does, stage, announce, **values):
    firm = scenario.firm
    trigger, trigger_params = {
        "entered": ("deal.stage_entered", {}),
        "won": ("deal.won", {}),
        "step": ("rule.succeeded", {"rule_id": leader and leader.pk}),
    }.get(hears, ("deal.changed", {"field": hears}))
    action, params = {
        "assign": ("assign_owner", {"user_ids": scenario.people}),
        "amount": ("set_fields", {"values": {"deal.amount": "7000"}}),
        "task": ("create_task", {}),
    }.get(does) or ("move_stage", {"stage_id": getattr(firm, does).pk})
    return firm.rule(
        trigger=trigger,
        trigger_params=trigger_params,
        action=action,
        params=params,
        stage=stage and getattr(firm, stage),
        announce=announce,
        message="{{ stage.name }}, {{ owner.name }}, {{ deal.amount }}",
        **values,
    )


@pytest.mark.any_database
def test_the_forecast_of_announced_writes_comes_true(transactional_db, clock):
    numbers = count()

    @settings(
        max_examples=every.SEARCH or 12,
        derandomize=not every.SEARCH,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(
        first=RULES,
        others=st.lists(RULES, min_size=2, max_size=4).filter(has_one_order),
        deals=st.lists(scenarios.DEALS, min_size=1, max_size=2),
    )
    def run(first, others, deals):
        clock.set("2027-03-18T09:00")
        firm = Firm(f"firm{next(numbers)}")
        scenario = scenarios.Scenario(firm, clock, 100)
        start = {"hears": "entered", "stage": None, "delay": "1h", "announce": True}
        rule = add_rule(scenario, None, **first | start)
        for spec in others:
            rule = add_rule(scenario, rule, **spec)
        for spec in deals:
            scenario.add_deal(spec)
            scenario.wait(minutes=7)
        ended = list(firm.all(Job).exclude(ended_at=None).values_list("pk", flat=True))
        predictions = [every.forecast(firm), every.page_of_each_deal(firm)]
        for prediction in predictions:
            next(prediction)
        scenario.wait(days=every.DAYS)
        for prediction in predictions:
            with pytest.raises(StopIteration):
                prediction.send(list(firm.all(Job).exclude(pk__in=ended)))

    run()
