"""Why a workflow did not begin, stopped, skipped a step, or took the other branch."""

from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from rules.engine.sweep import drain
from rules.simulation.why_not.accounts import why_not
from tests.rules.simulation.workflows.samples import follow_up
from tests.rules.workflows.building import at_least, offer, rewrite, task, workflow


def answer_for(deal, flow):
    return why_not(deal, [flow])[0].answers[0]


def lines(answer):
    return [" ".join([step.reason, *step.values]) for _title, step in answer.steps]


def days_pass(clock, *spans):
    for days in spans:
        clock.advance(days=days)
        drain()


def test_no_run(firm, boss):
    flow, deal = follow_up(firm, conditions=at_least(5000)), offer(firm, amount=10)

    answer = answer_for(deal, flow)

    assert answer.run is None and "“10”" in answer.values[0]
    assert "No run" in boss.get(f"/deals/{deal.pk}/why-not/").text


def test_the_branches_that_were_not_taken(firm, clock, boss):
    flow, deal = follow_up(firm), offer(firm, amount=10)
    days_pass(clock, 1, 3)
    deals.update(firm.actor, deal, amount=9000)

    answer = answer_for(deal, flow)

    _asked, waited, chosen = lines(answer)
    assert answer.reason == "A run began, and is finished."
    assert "“If it happens” was not taken: Move the deal to" in waited
    assert (
        "not true, with the value “10”" in chosen
        and "“Yes” was not taken: Create a task “Call about …”" in chosen
    )
    assert "was not taken" in boss.get(f"/deals/{deal.pk}/why-not/").text


def test_a_skipped_step_with_the_value_of_that_time(firm, clock):
    flow = workflow(firm, task("big", delay="1d", conditions=at_least(5000), name="Call"))
    deal = offer(firm, amount=10)
    days_pass(clock, 1, 1)
    deals.update(firm.actor, deal, amount=9000)

    [(title, step)] = answer_for(deal, flow).steps

    assert (title, step.job.status) == ("Call", "skipped") and "“10”" in step.values[0]


def test_a_stopped_run_and_a_step_that_came_too_late_for_it(firm, clock):
    flow = workflow(firm, task("one", delay="1d"), exit_when=at_least(5000))
    deal = offer(firm, amount=9000)
    days_pass(clock, 1, 1)
    flow = rewrite(firm, flow, task("one"), task("two", name="Later"))

    answer = answer_for(deal, flow)

    assert answer.reason.startswith("A run began, and stopped. The workflow ends when")
    assert "true, with the value “9000”" in lines(answer)[0]
    assert answer.values == ["Added after this run began, and so not part of it: Later."]


def test_a_deal_that_a_run_created_is_told_of_that_run(firm, clock):
    new = {"key": "new", "action": "create_deal", "params": {"stage_id": firm.lead.pk}}
    flow = workflow(firm, new, task("call", delay="1d"))
    offer(firm)

    assert lines(answer_for(firm.all(Deal).last(), flow))[-1] == "Its job is still waiting."
