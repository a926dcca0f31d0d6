"""Conditions and restraints in the rule form, and the working week in the settings."""

from firmspace.crm.models import Notification
from firmspace.crm.services import tasks
from rules.models import Rule
from tests.admin.pages import Form, errors, url
from tests.api.client import Api


def test_rows_that_nobody_touched_stay_as_the_api_wrote_them(firm, boss):
    conditions = [
        {"field": "deal.custom.floors", "op": "gt", "value": 2},
        {"any": [{"field": "deal.title", "op": "in", "value": ["a, b", 'c"', "d"]}]},
        {"field": "customer.not_replied", "op": "eq", "value": True},
    ]
    body = {"name": "R", "trigger": "deal.won", "action": "notify", "conditions": conditions}
    assert Api(firm).create("rules", **body)["conditions"] == conditions
    rule = firm.all(Rule).get()

    Form(boss, url(rule)).submit(name="Renamed")
    assert firm.all(Rule).values_list("name", "conditions").get() == ("Renamed", conditions)

    Form(boss, url(rule)).submit(**{"conditions-0-field": "", "conditions-2-field": ""})
    assert firm.all(Rule).get().conditions == conditions[1]["any"]


def test_a_refused_row_is_shown_again(firm, boss):
    row = {"conditions-0-field": "deal.amount", "conditions-0-value": "a lot"}
    response = Form(boss, url(firm.rule())).submit(**row)
    assert errors(response) == {"conditions": ["type_mismatch"]}
    assert 'value="a lot"' in response.text
    assert boss.get(url(Rule, "add") + "?conditions=[1]").status_code == 200


def test_a_tasks_kind_is_typed_and_shown_by_its_name(firm, boss):
    rule = firm.rule(
        trigger="task.created", action="notify", message="{{ task.kind }}", delay="now"
    )
    row = {"conditions-0-field": "task.kind", "conditions-0-op": "in"}
    form = Form(boss, url(rule))
    wrong = form.submit(**row, **{"conditions-0-value": "Fax"})
    assert errors(wrong) == {"conditions": ["unknown_choice"]}
    form.submit(**row, **{"conditions-0-value": "E-mail, call"})
    assert firm.all(Rule).get().conditions[0]["value"] == ["email", "call"]
    assert Form(boss, url(rule)).values["conditions-0-value"] == "E-mail, Call"
    for kind in ("call", "meeting"):
        tasks.create(firm.actor, title="Roof", kind=kind)
    assert list(firm.all(Notification).values_list("body", flat=True)) == ["Call"]


def test_any_delay_can_be_typed(firm, boss):
    form = Form(boss, url(firm.rule()))
    assert errors(form.submit(delay="other")) == {"delay_amount": ["required"]}
    assert errors(form.submit(delay="other", delay_amount="4000")) == {"delay": ["invalid_delay"]}
    form.submit(delay="other", delay_amount="45", delay_unit="m")
    assert firm.all(Rule).get().delay == "45m"


def test_the_working_week_is_among_the_settings(firm, boss):
    form = Form(boss, url(firm.company))
    assert errors(form.submit(working_days=[])) == {"working_days": ["empty_working_week"]}
    form.submit(working_days=["1", "6"], work_ends="13:30", country="DE", state="BY")
    shown = Api(firm).patch("company", {"work_starts": "08:00"}).json()
    names = ("working_days", "work_starts", "work_ends", "country", "state")
    assert [shown[name] for name in names] == [[1, 6], "08:00:00", "13:30:00", "DE", "BY"]
