import re

import pytest

from firmspace.crm.services import deals
from rules.engine.sweep import drain
from rules.models import Job
from rules.views.buttons import MAX_TICKED
from tests.api.client import refusal
from tests.refusals import refused
from tests.rules.engine.test_scale import count_statements
from tests.rules.hearing.samples import button, watcher


@pytest.fixture
def kim(clock, client, firm):
    client.force_login(firm.member("Kim"))
    return client


def offered(response):
    return re.findall(r'name="rule" value="\d+"[^>]*>([^<]+)', response.text)


def press(client, rule, kind="deals", page="1", **sent):
    sent = {"rule": rule.pk, "page": page, **sent}
    return client.post(f"/{kind}/start-rule/", sent, follow=True)


def test_each_page_offers_the_rules_that_can_start_there(kim, firm, outsider):
    deal, contact = firm.deal(), firm.contact()
    button(firm, name="Any deal"), button(firm, name="Leads", stage=firm.lead)
    button(firm, name="Offers", stage=firm.offer), button(firm, name="Off", mode="off")
    button(firm, "contact", name="People", message="Hello"), button(outsider, name="Theirs")

    for path in (deal.get_absolute_url(), f"/deals/stage/{firm.lead.pk}/"):
        assert offered(kim.get(path)) == ["Any deal", "Leads"]
    for path in (contact.get_absolute_url(), "/contacts/"):
        assert offered(kim.get(path)) == ["People"]


def test_a_page_starts_its_rule_once_and_says_what_came_of_it(kim, firm):
    deal, rule = firm.deal(), button(firm)
    first, again = (press(kim, rule, record=deal.pk) for _ in range(2))

    assert first.redirect_chain == [(deal.get_absolute_url(), 302)]
    assert "Call back</a>: Created the task “Follow up on Roof”" in first.text
    assert "Nothing ran twice" in again.text and len(firm.tasks()) == 1
    press(kim, rule, page="2", record=deal.pk)
    assert len(firm.tasks()) == 2


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"delay": "1d"}, "Planned for"),
        ({"mode": "paused"}, "Waits, because its rule is paused."),
        ({"mode": "review"}, "Waiting for"),
        ({"mode": "shadow"}, "is in shadow mode, and has done nothing."),
        (
            {"conditions": [{"field": "deal.amount", "op": "not_empty"}]},
            "A condition does not hold",
        ),
    ],
)
def test_a_rule_that_has_not_acted_says_why(kim, firm, values, said):
    press(kim, button(firm, **values), record=firm.deal().pk)
    page = press(kim, button(firm, **values), record=firm.deal().pk)

    assert said in " ".join(map(str, page.context["messages"])) and not firm.tasks()


def test_ticked_rows_each_get_a_line(kim, firm, outsider, clock):
    rule = button(firm, conditions=[{"field": "deal.amount", "op": "gt", "value": "5"}])
    ticked = [firm.deal("Big", amount=9), firm.deal("Small", amount=1), firm.deal("Gone")]
    firm.deal("Unticked", amount=9), deals.delete(firm.actor, ticked[2])
    page = press(kim, rule, ticked=[d.pk for d in (*ticked, ticked[0], outsider.deal(amount=9))])

    assert firm.tasks() == ["Follow up on Big"]
    assert [(job.about, job.status) for job in page.context["jobs"]] == [
        ("Big", "succeeded"),
        ("Small", "skipped"),
    ]
    assert "2 records have been deleted" in page.text and "Started for 2 records" in page.text


def test_many_rows_take_as_many_statements_as_two(kim, firm):
    rule = button(firm, delay="1h")

    def start(count):
        ticked = [firm.deal(contact=firm.contact()).pk for _ in range(count)]
        return count_statements(lambda: press(kim, rule, ticked=ticked))

    start(1)
    assert start(2) == start(8)


def test_what_cannot_start_is_refused_whole(kim, firm, outsider):
    deal, rule = firm.deal(), button(firm)
    for pressed, sent, said in [
        (rule, {}, "Tick at least one row"),
        (rule, {"ticked": [deal.pk] * (MAX_TICKED + 1)}, "100 rows at a time"),
        (rule, {"ticked": [deal.pk, "x"]}, "Enter a whole number"),
        (rule, {"kind": "contacts", "record": firm.contact().pk}, "has no button here"),
        (button(firm, mode="off"), {"record": deal.pk}, "this rule is off"),
        (firm.rule(), {"record": deal.pk}, "has no button here"),
        (button(outsider), {"record": deal.pk}, "has no button here"),
    ]:
        assert said in press(kim, pressed, **sent).text
    assert not Job.across_companies.exists()


def test_a_program_starts_it_through_the_api(api, firm):
    body = {"name": "Greet", "trigger": "manual", "action": "notify"}
    assert refusal(api.post("rules", body)) == (422, {"trigger_params.on": "required"})
    body |= {"trigger_params": {"on": "contact"}, "message": "Greet {{ customer.name }}"}
    assert refusal(api.post("rules", body | {"stage_id": firm.lead.pk}))[0] == 422
    request = {"rule_id": api.create("rules", **body)["id"], "fingerprint": "1"}

    assert refusal(api.post("jobs", request | {"deal_id": firm.deal().pk}))[0] == 422
    request["contact_id"] = firm.contact().pk
    assert [api.post("jobs", request).status_code for _ in range(2)] == [201, 200]
    assert firm.jobs() == ["succeeded"]


def test_a_waiting_job_is_skipped_once_the_button_is_for_other_records(kim, firm, clock):
    rule = button(firm, delay="1h", message="Call")
    press(kim, rule, record=firm.deal().pk)
    firm.edit(rule, trigger_params={"on": "contact"})
    clock.advance(hours=1)
    drain()

    assert firm.journal() == [("skipped", "rule_changed")]


def test_a_rule_about_a_contact_cannot_work_on_a_deal(firm):
    move = {"action": "move_stage", "params": {"stage_id": firm.won.pk}, "message": ""}
    tick = {"action": "complete_tasks", "message": ""}
    no_deal = {"action": "no_deal"}
    assert refused(button, firm, "contact", **move) == no_deal
    assert refused(watcher, firm, "customer.phone", **tick) == no_deal
    assert refused(firm.rule, trigger="contact.created", **tick) == no_deal
    assert refused(firm.edit, button(firm, **tick), trigger_params={"on": "contact"}) == no_deal
    assert button(firm, "contact", action="add_note").pk
    assert firm.rule(trigger="contact.created", **move).pk  # as in 0.1.0
