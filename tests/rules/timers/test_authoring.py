import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.services import custom_fields
from rules.authoring.service import rules
from rules.models import Rule
from rules.triggers.chains import MAX_STEPS
from tests.admin.pages import Form, errors, url
from tests.api.client import refusal
from tests.refusals import refused
from tests.rules.admin.test_form import new_rule, preview
from tests.rules.timers.samples import date_rule, follower, idle_rule

CLOSE = {"field": "deal.close_date"}


def test_the_api_takes_parameters_and_refuses_bad_ones_by_name(api, firm, outsider):
    custom_fields.create(firm.actor, name="region")
    deleted = firm.rule()
    rules.delete(firm.actor, deleted)
    body = {"name": "Rule", "action": "notify", "message": "Look"}
    for trigger, params, name, code in [
        ("date.reached", {}, "field", "required"),
        ("date.reached", {"field": "deal.title"}, "field", "unknown_field"),
        ("date.reached", {"field": ["deal.close_date"]}, "field", "unknown_field"),
        ("date.reached", {"field": "deal.custom.region"}, "field", "not_a_date"),
        ("date.reached", CLOSE | {"at": "25:00"}, "at", "invalid"),
        ("date.reached", CLOSE | {"at": 9}, "at", "invalid"),
        ("date.reached", CLOSE | {"offset_days": 10**30}, "offset_days", "max_value"),
        ("date.reached", CLOSE | {"include_past": "no"}, "include_past", "invalid"),
        ("deal.idle", {"days": 0}, "days", "min_value"),
        ("deal.idle", {"days": 1.5}, "days", "invalid"),
        ("deal.won", {"days": 1}, "days", "unknown_parameter"),
        ("rule.failed", {}, "rule_id", "required"),
        ("rule.failed", {"rule_id": outsider.rule().pk}, "rule_id", "unknown_rule"),
        ("rule.succeeded", {"rule_id": deleted.pk}, "rule_id", "unknown_rule"),
    ]:
        response = api.post("rules", body | {"trigger": trigger, "trigger_params": params})
        assert refusal(response) == (422, {f"trigger_params.{name}": code})

    params = CLOSE | {"offset_days": -1, "at": "07:30"}
    created = api.create("rules", **body, trigger="date.reached", trigger_params=params)
    assert created["trigger_params"] == params


def test_circles_and_endless_sequences_are_refused(firm):
    steps = [firm.rule()]
    for _ in range(MAX_STEPS - 1):
        steps.append(follower(firm, steps[-1]))
    for leader in (steps[0], steps[2]):
        circle = {"trigger": "rule.failed", "trigger_params": {"rule_id": leader.pk}}
        assert refused(firm.edit, steps[0], **circle) == {"trigger_params.rule_id": "cycle"}
    assert refused(follower, firm, steps[-1]) == {"trigger_params.rule_id": "sequence_too_long"}


def follow(actor, rule, leader):
    try:
        rules.update(actor, rule, trigger="rule.succeeded", trigger_params={"rule_id": leader.pk})
    except ValidationError as error:
        return error.error_dict["trigger_params.rule_id"][0].code
    return "saved"


@pytest.mark.postgres
def test_two_saves_cannot_each_draw_half_a_circle(firm, children):
    a, b = firm.rule(), firm.rule()
    checked = "rules.authoring.service.lock_triggers"
    saves = [children.start(follow, firm.actor, *p, pause_before=checked) for p in [(a, b), (b, a)]]
    for step in ("wait_until_paused", "resume"):
        for save in saves:
            getattr(save, step)()
    assert sorted(save.result() for save in saves) == ["cycle", "saved"]


def test_stage_and_placeholders_are_those_of_the_first_trigger(boss, firm):
    second = follower(firm, firm.rule(trigger="contact.created"))
    assert refused(follower, firm, second, stage=firm.offer) == {"stage": "no_deal"}
    assert refused(date_rule, firm, "customer.custom.day", stage=firm.offer) == {"stage": "no_deal"}
    large = [{"field": "deal.amount", "op": "gt", "value": "5"}]
    assert refused(follower, firm, second, conditions=large) == {"conditions": "unknown_field"}
    typed = {"trigger": "rule.failed", "rule.failed-rule_id": second.pk}
    response = new_rule(boss, message="{{ deal.title }}", **typed)
    assert errors(response) == {"message": ["unknown_placeholder"]}


def test_the_form_writes_previews_and_words_a_time_rule(boss, firm):
    deal = firm.deal(close_date="2027-03-10")
    typed = {"trigger": "date.reached", "date.reached-offset_days": "-1", "deal.idle-days": "x"}
    typed["message"] = "Close {{ deal.title }}"
    shown = preview(boss, preview_deal=deal.pk, **typed)
    assert "Close Roof" in shown and "9 Mar 2027, 09:00" in shown
    listed = new_rule(boss, **typed).text
    assert "When it is 09:00, 1 day before a deal&#x27;s close date, immediately," in listed

    rule = firm.all(Rule).get(built_in=False)
    assert errors(Form(boss, url(rule)).submit(trigger="deal.idle")) == {
        "deal.idle-days": ["required"]
    }
    response = Form(boss, url(rule)).submit(**{"trigger": "deal.idle", "deal.idle-days": "10"})
    assert "When a deal is idle for 10 days," in response.text
    assert "1 day before" in boss.get(url(rule, "history")).text


def test_the_form_keeps_a_custom_date_that_has_no_definition(boss, firm):
    rule = date_rule(firm, "deal.custom.renewal")
    Form(boss, url(rule)).submit(**{"date.reached-at": "07:00"})
    rule.refresh_from_db()
    assert rule.trigger_params == {"field": "deal.custom.renewal", "offset_days": -1, "at": "07:00"}


def test_a_sequence_is_shown_whole_and_survives_a_deleted_step(boss, firm):
    first = idle_rule(firm, name="Nudge")
    second = follower(firm, first, name="Escalate")
    follower(firm, second, "rule.failed", name="Make up")
    page = boss.get(url(second))
    steps = [(step.name, len(indent)) for step, indent, _ in page.context["sequence"]]
    assert steps == [("Nudge", 0), ("Escalate", 1), ("Make up", 2)]
    assert "When the rule “Escalate” has failed," in page.text

    assert "“Escalate” follows “Nudge”" in boss.get(url(first, "delete")).text
    rules.delete(firm.actor, first)
    assert "“Nudge” (deleted)" in Form(boss, url(second)).submit(mode="off").text
    assert firm.all(Rule).get(pk=second.pk).mode == "off"
