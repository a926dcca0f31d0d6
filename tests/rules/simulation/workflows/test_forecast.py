"""The steps ahead of runs under way, among the other work ahead."""

from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from rules.engine.sweep import drain
from rules.models import Run
from rules.simulation.forecast import Forecast
from rules.simulation.workflows.paths import paths_ahead
from tests.rules.simulation.workflows.samples import follow_up, told
from tests.rules.workflows.building import branch, move, offer, task, wait, workflow


def ahead(firm, days=30, **wanted):
    return Forecast(firm.company, days, **wanted)[:100]


def path_of(firm):
    [path] = paths_ahead(firm.company, firm.all(Run)).values()
    return path


def test_it_lists_the_waiting_step_and_those_that_follow_with_what_it_assumes(firm, api, boss):
    flow, deal = follow_up(firm), offer(firm, amount=9000)
    firm.rule(name="Other")
    offer(firm, "Wall")

    entries = ahead(firm, rule_id=flow.pk, deal_id=deal.pk)

    assert told(entries) == [
        ("ask", "Tue 09:00", "act"),
        ("reply", "Fri 09:00", "act"),
        ("size", "Fri 09:00", "act"),
        ("call", "Fri 09:00", "act"),
    ]
    assert [e.depends_on for e in entries[:2]] == ["", "Follows the step before."]
    assert "runs out" in entries[3].depends_on
    assert [e.job.rule.step_key for e in ahead(firm, 2, rule_id=flow.pk)] == ["ask", "ask"]
    last = api.items(f"forecast?rule_id={flow.pk}&deal_id={deal.pk}")[-1]
    assert (last["workflow_id"], last["step_key"], last["job_id"]) == (flow.pk, "call", None)
    assert (last["run_id"], last["text"]) == (firm.all(Run)[0].pk, "Call about Roof")
    assert "Offer follow-up · call" in boss.get(f"/upcoming/?rule={flow.pk}").text


def test_the_page_names_an_assumption_once_for_each_run(firm, boss):
    follow_up(firm)
    offer(firm, amount=9000)
    offer(firm, "Wall", amount=9000)

    assert boss.get("/upcoming/").text.count("Assumes that the time runs out") == 2


def test_a_run_whose_deal_has_left_will_stop(firm):
    follow_up(firm)
    firm.move(offer(firm), firm.lead)

    path = path_of(firm)

    assert [(e.label, e.prediction.code) for e in path.steps] == [
        ("Would stop the run", "left_stage")
    ]
    assert path.ending == "The run would stop. The deal has left this stage."


def test_another_rules_job_stops_the_run_or_ends_its_wait(firm, clock):
    lost = wait("lost", "deal.lost", "60d", then=[task("why")])
    workflow(firm, lost, name="Waits"), workflow(firm, task("late", delay="2d"))
    firm.rule(delay="1d", action="move_stage", params={"stage_id": firm.lost.pk}, announce=True)
    offer(firm)

    assert told(ahead(firm, 7))[1:] == [("why", "Tue 09:00", "act"), ("late", "Wed 09:00", "skip")]
    clock.advance(days=1)
    drain()
    assert firm.tasks() == ["why"]


def test_a_date_begins_a_run_and_ends_a_wait(firm):
    before, on = ({"field": "deal.close_date", "offset_days": days} for days in (-2, 0))
    there = wait("there", "date.reached", "9d", then=[task("ask")], trigger_params=on)
    workflow(firm, there, trigger="date.reached", trigger_params=before)
    firm.deal(close_date="2027-03-05")

    assert [(key, at[:3]) for key, at, _ in told(ahead(firm))] == [
        ("", "Wed"),
        ("there", "Fri"),
        ("ask", "Fri"),
    ]


def test_what_follows_an_approval_is_shown_and_changes_no_other_prediction(firm):
    go = move("go", firm.negotiation, delay="1h", review=True)
    workflow(firm, go, task("then", "Now in {{ stage.name }}"))
    firm.rule(delay="2h")
    offer(firm)

    held, following, other = ahead(firm)

    assert "approval" in held.waits_for
    assert (
        following.prediction.text == "Now in Negotiation" and "no approval" in following.depends_on
    )
    assert other.prediction.verdict == "act"


def test_a_created_contact_and_deal_become_the_runs_records(firm, api, clock):
    values = {"customer.email": "new@customer.example", "customer.name": "Nora"}
    find = {"key": "who", "delay": "1h", "action": "upsert_contact", "params": {"values": values}}
    new = {"key": "deal", "action": "create_deal", "message": "For {{ customer.name }}"}
    new["params"] = {"stage_id": firm.lead.pk, "values": {"deal.amount": "7"}}
    is_new = [{"field": "steps.who.created", "op": "eq", "value": True}]
    said = task("say", "{{ deal.title }} in {{ stage.name }}, {{ deal.amount }}")
    workflow(firm, find, branch("is_new", is_new, [task("greet")]), new, move("on", firm.won), said)
    offer(firm)

    items = api.items("forecast")

    clock.advance(hours=1)
    drain()
    assert (
        [items[2]["text"], items[-1]["text"]] == firm.tasks() == ["greet", "For Nora in Won, 7.00"]
    )
    assert items[-1]["deal_id"] is None
    assert [deal.stage_id for deal in firm.all(Deal)] == [firm.offer.pk, firm.won.pk]


def test_a_found_contact_brings_their_one_open_deal(firm, clock):
    known = offer(firm)
    values = {"customer.email": known.contact.email}
    find = {"key": "who", "delay": "1h", "action": "upsert_contact", "params": {"values": values}}
    flow = workflow(firm, find, task("say", "{{ deal.title }}"), trigger="contact.created")
    deals.update(firm.actor, known, title="Gate")
    firm.contact("Somebody")

    assert path_of(firm).steps[-1].prediction.text == "Gate"
    assert ahead(firm, rule_id=flow.pk)[-1].job.deal_id == known.pk


def test_shadow_mode_is_walked_to_its_end(firm):
    follow_up(firm, mode="shadow")
    offer(firm, amount=9000)

    path = path_of(firm)

    assert [e.prediction.code for e in path.steps] == ["shadow"] * 4
    assert path.status == "finished"


def test_a_failure_takes_its_steps_or_needs_a_person(firm):
    note = {"key": "note", "delay": "1h", "action": "add_note", "params": {"on": "contact"}}
    workflow(firm, note | {"on_failure": [task("tell")]}, task("never"))
    workflow(firm, note, task("never"))
    firm.deal(stage=firm.offer)

    mended, stuck = paths_ahead(firm.company, firm.all(Run)).values()

    assert [key for key, *_ in told(mended.steps)] == ["note", "tell"]
    assert (mended.status, stuck.status, len(stuck.steps)) == ("failed", "blocked", 1)


def test_more_runs_take_no_more_queries(firm, django_assert_max_num_queries):
    follow_up(firm)
    firm.deals(40, firm.offer)

    with django_assert_max_num_queries(35):
        assert len(ahead(firm)) == 100
