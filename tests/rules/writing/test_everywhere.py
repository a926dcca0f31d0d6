"""A rule that writes data, in all the places that a rule has."""

import json

import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.models import Contact, Task
from firmspace.crm.services import contacts, custom_fields, tasks
from firmspace.privacy.erasing import erase
from rules.authoring.exporting import export_rules
from rules.authoring.importing import import_rules
from rules.engine.sweep import sweep
from rules.models import Review, Rule
from rules.simulation import loop
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.simulation.why_not.accounts import why_not
from tests.admin.pages import Form, errors, url
from tests.api.client import Api, refusal
from tests.firm import Firm
from tests.privacy.test_erasing import found
from tests.rules.inbox.trouble import text_of
from tests.rules.simulation.test_backtest_against_engine import comparable, predicted, really
from tests.rules.writing import fresh, inquire, said, writer

ROW = "set_fields-values-{}-{}"


def rows(*pairs):
    typed = {}
    for number, (field, value) in enumerate(pairs):
        typed |= {ROW.format(number, "field"): field, ROW.format(number, "value"): value or ""}
        typed |= {ROW.format(number, "clears"): "on"} if value is None else {}
    return typed


@pytest.mark.parametrize(
    ("action", "values", "code", "named"),
    [
        ("set_fields", {}, "required", "at least one field"),
        ("set_fields", ["deal.amount"], "invalid", "fields with their values"),
        ("set_fields", {"deal.url": "x"}, "unknown_field", "“deal.url”"),
        ("set_fields", {"deal.open_tasks": 1}, "unknown_field", "“deal.open_tasks”"),
        ("set_fields", {"deal.amount": 1}, "unknown_field", "Deal's amount: This trigger has no"),
        ("set_fields", {"customer.name": None}, "invalid_value", "name: This field cannot be"),
        ("set_fields", {"customer.phone": ""}, "invalid_value", "phone: Give a value"),
        ("set_fields", {"customer.phone": [1]}, "invalid_value", "phone: Give a single"),
        ("set_fields", {"customer.phone": "{{ a"}, "invalid_template", "phone: Line 1"),
        ("set_fields", {"customer.phone": "{{ deal.title }}"}, "unknown_placeholder", "deal.title"),
        ("set_fields", {"customer.email_opt_out": False}, "invalid_value", "never lift"),
        ("set_fields", {"customer.custom.tier": "C"}, "invalid_value", "one of: A, B"),
        ("set_fields", {f"customer.custom.f{n}": 1 for n in range(51)}, "too_many_values", "50"),
        ("upsert_contact", {"customer.name": "Sam"}, "no_key", "e-mail address or an external"),
        ("upsert_contact", {"customer.email": "{{ variables.x }}"}, "no_key", "variable"),
        ("upsert_contact", {"deal.title": "x"}, "unknown_field", "“deal.title”"),
    ],
)
def test_what_cannot_work_is_refused_by_name(firm, tier, action, values, code, named):
    rule = {"name": "Write", "trigger": "contact.created", "action": action}
    reply = Api(firm).post("rules", rule | {"params": {"values": values}})
    assert refusal(reply) == (422, {"params.values": code})
    assert named in json.dumps(reply.json(), ensure_ascii=False)


def test_another_trigger_must_fill_the_values_too(firm):
    rule = writer(firm, "set_fields", {"deal.amount": "{{ data.sum }}"})
    with pytest.raises(ValidationError, match=r"data\.sum"):
        firm.edit(rule, trigger="deal.won")


def test_the_form_reads_numbers_in_the_pages_language_and_keeps_what_was_typed(boss, firm):
    firm.owner.language = "de"
    firm.owner.save()
    form = Form(boss, url(Rule, "add") + "?name=Write&action=set_fields&trigger=deal.won")
    for typed, problem in (
        ([("deal.amount", "1.50"), ("deal.title", "<b>")], "1,50"),
        ([("deal.close_date", "soon"), ("deal.title", "<b>")], "„soon“"),
        ([("deal.title", "a"), ("deal.title", "<b>")], "zweimal"),
        ([("", "lost"), ("deal.title", "<b>")], "„lost“"),
    ):
        page = form.submit(**rows(*typed))
        assert list(errors(page)) == ["set_fields-values"] and problem in page.text
        assert f">{typed[0][1]}</textarea>" in page.text and ">&lt;b&gt;</textarea>" in page.text
    form.submit(**rows(("deal.amount", "1.500,5"), ("customer.phone", None)))
    assert firm.all(Rule).get().params == {
        "values": {"deal.amount": 1500.5, "customer.phone": None}
    }


def test_the_form_changes_only_what_was_touched_and_the_versions_say_what(boss, firm):
    values = {"deal.amount": "1,000", "deal.custom.n": 5, "customer.address": "Elm St\nLeeds"}
    rule = writer(firm, "set_fields", values | {"customer.email_opt_out": True})
    Form(boss, url(rule)).submit()
    assert fresh(rule).version == 1
    Form(boss, url(rule)).submit(**{ROW.format(0, "value"): "2,000"})
    assert fresh(rule).params["values"] == values | {
        "deal.amount": 2000,
        "customer.email_opt_out": True,
    }
    page = text_of(boss.get(url(rule, "history")))
    assert "amount:</strong> <del>1,000</del><ins>2000</ins>" in page


@pytest.mark.parametrize("values", ["[1]", "{", '{"deal.amount": "{{"}', '{"x": {}}', "5"])
def test_a_link_with_nonsense_still_opens_the_form(boss, values):
    assert boss.get(url(Rule, "add"), {"set_fields-values": values}).status_code == 200


def test_a_file_takes_its_numbers_and_custom_fields_to_another_language(firm, tier):
    rule = writer(firm, "set_fields", {"deal.amount": "1,500", "customer.custom.tier": None})
    file, german = json.dumps(export_rules(firm.company, [rule])), Firm("neu", language="de")
    with pytest.raises(ValidationError, match=r"customer\.custom\.tier"):
        import_rules(german.actor, file.encode())
    custom_fields.create(german.actor, on="contact", name="tier", kind="choice", choices=["A"])
    [copy] = import_rules(german.actor, file.encode())
    assert copy.params == {"values": {"deal.amount": 1500, "customer.custom.tier": None}}


def test_shadow_mode_and_approvals_come_before_the_write(firm, boss):
    rule = writer(firm, "upsert_contact", {"customer.email": "{{ data.email }}"}, mode="shadow")
    plan = "Create the contact “sam@example.org”. Customer's e-mail address: sam@example.org"
    inquire(firm, email="sam@example.org")
    firm.edit(rule, mode="review")
    inquire(firm, email="sam@example.org")
    review = firm.all(Review).get()
    assert (said(firm), firm.all(Contact).count()) == ([plan], 0)
    assert "Create the contact “sam@example.org”." in text_of(boss.get(review.get_absolute_url()))
    Api(firm).post(f"reviews/{review.pk}/approve", {"fingerprint": review.fingerprint})
    assert firm.all(Contact).get().email == "sam@example.org"


def test_a_dry_run_and_why_not_name_the_value_that_cannot_be_read(firm):
    rule = writer(firm, "set_fields", {"deal.amount": "{{ deal.title }}"}, trigger="deal.created")
    deal = firm.deal("many")
    [account] = why_not(deal, [rule])
    assert "cannot be “many”" in account.answers[0].reason
    assert dry_run(rule, deal).prediction.code == "invalid_value"
    plan = dry_run(rule, firm.deal("12", amount=1, stage=firm.won)).prediction.message
    assert plan == "No field would be changed."


def test_the_forecast_knows_of_contacts_and_tasks_that_are_yet_to_come(firm, clock):
    firm.rule(action="upsert_contact", params={"values": {"customer.external_id": "1"}})
    firm.rule(delay="2h")
    firm.rule(delay="3h", action="complete_tasks")
    firm.deals(2, firm.offer)
    plans = [entry.prediction.message for entry in Forecast(firm.company, 1)[:10]]
    assert plans[1] == "The contact “1” would be up to date already."
    assert plans[4:] == ["Complete 1 task of “Deal 0”.", "Complete 1 task of “Deal 1”."]
    assert not (firm.all(Contact) or firm.all(Task))


@pytest.mark.parametrize("batch", [loop.BATCH, 1])
def test_the_backtest_predicts_what_was_written(firm, clock, monkeypatch, batch):
    monkeypatch.setattr(loop, "BATCH", batch)
    kim, lee = firm.contact("Kim", email="kim@example.org"), firm.contact("Lee")
    person = {"customer.email": "{{ deal.title }}@example.org", "customer.phone": "1"}
    rules = [
        firm.rule(action="upsert_contact", params={"values": person}),
        firm.rule(
            action="set_fields", params={"values": {"customer.phone": "2", "deal.amount": 5}}
        ),
        firm.rule(action="complete_tasks", params={"kind": "call"}),
    ]
    for number, name in enumerate(["sam", "kim", "sam", "kim", "kim"]):
        clock.advance(minutes=5)
        deal = firm.deal(name, firm.offer, contact=lee)
        tasks.create(firm.actor, title="Do", deal=deal, kind="call" if number % 2 else "todo")
        if number == 4:
            contacts.delete(firm.actor, kim)
        clock.advance(hours=1)
        sweep()
    clock.advance(hours=1)
    for rule in rules:
        assert comparable(predicted(rule, 7)) == comparable(really(rule)), rule.action


def test_erasure_reaches_the_inquiry_that_made_the_contact(firm):
    values = {"customer.email": "{{ data.email }}", "customer.custom.note": "{{ data.note }}"}
    writer(firm, "upsert_contact", values, mode="review")
    inquire(firm, email="zq@example.org", note="allergic", street="Ulmenweg")
    review = firm.all(Review).get()
    Api(firm).post(f"reviews/{review.pk}/approve", {"fingerprint": review.fingerprint})
    assert found() == ["zq@example.org", "Ulmenweg", "allergic"]
    erase(firm.actor, firm.all(Contact).get().pk)
    assert found() == []


def test_a_task_has_its_kind_on_the_pages_and_in_the_api(firm, boss):
    boss.post("/tasks/", {"title": "Ring Sam", "kind": "call", "assignee": firm.owner.pk})
    api = Api(firm)
    assert api.post("tasks", {"title": "File"}).json()["kind"] == "todo"
    assert refusal(api.post("tasks", {"title": "Fax", "kind": "fax"}))[0] == 422
    assert [task["title"] for task in api.items("tasks?kind=call")] == ["Ring Sam"]
    assert "<span>Call</span>" in boss.get("/tasks/").text
