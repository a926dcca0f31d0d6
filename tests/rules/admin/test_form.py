import pytest
from django.urls import reverse

from firmspace.companies.configuration import configure
from firmspace.crm.services import constants, stages
from rules.actions import ACTIONS
from rules.models import Rule
from tests.admin.pages import Form, errors, url

PREVIEW = "admin:rules_rule_preview"


def new_rule(boss, **typed):
    return Form(boss, url(Rule, "add")).submit(**{"name": "Follow up"} | typed)


def preview(boss, **typed):
    return boss.post(reverse(PREVIEW), Form(boss, url(Rule, "add")).values | typed).text


def test_only_the_chosen_actions_fields_count(boss, firm):
    typed = {"create_task-due_in_days": "0", "set_variable-name": "not a name"}
    new_rule(boss, stage=firm.offer.pk, delay="1h", message="Call {{ customer.name }}", **typed)
    rule = firm.all(Rule).get()
    assert (rule.stage, rule.delay, rule.owner) == (firm.offer, "1h", firm.owner)
    assert (rule.action, rule.params) == ("create_task", {"due_in_days": 0})


def test_another_action_leaves_the_old_parameters_and_message_behind(boss, firm):
    rule = firm.rule(params={"due_in_days": 2})
    typed = {"action": "move_stage", "move_stage-stage_id": firm.won.pk, "message": "{{"}
    Form(boss, url(rule)).submit(**typed)
    rule = firm.all(Rule).get()
    assert (rule.params, rule.message) == ({"stage_id": firm.won.pk}, "")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"message": "{{ deal.title"}, {"message": ["invalid_template"]}),
        ({"message": "{% for x in y %}{% endfor %}"}, {"message": ["forbidden_template"]}),
        ({"message": "x" * 10_001}, {"message": ["max_length"]}),
        ({"message": "a\x00"}, {"message": ["null_characters_not_allowed"]}),
        ({"message": "{{ deal.titel }}"}, {"message": ["unknown_placeholder"]}),
        ({"name": "x" * 201}, {"name": ["max_length"]}),
        ({"action": "nonsense"}, {"action": ["invalid_choice"]}),
        ({"action": "move_stage"}, {"move_stage-stage_id": ["required"]}),
        ({"create_task-due_in_days": "-1"}, {"create_task-due_in_days": ["min_value"]}),
    ],
)
def test_bad_input_is_refused_at_its_field_and_previews_safely(boss, firm, typed, expected):
    firm.deal()
    assert errors(new_rule(boss, **typed)) == expected
    assert not firm.all(Rule)
    assert ("preview-error" in preview(boss, **typed)) == ("name" not in typed)


def test_another_companys_rows_are_refused(boss, firm, outsider):
    theirs = outsider.offer.pk
    assert errors(new_rule(boss, stage=theirs)) == {"stage": ["invalid_choice"]}
    response = new_rule(boss, action="move_stage", **{"move_stage-stage_id": theirs})
    assert errors(response) == {"move_stage-stage_id": ["unknown_stage"]}
    secret = outsider.deal("Secret")
    assert "Choose a deal" in preview(boss, message="{{ deal.title }}", preview_deal=secret.pk)


def test_a_missing_constant_is_only_a_warning(boss, firm):
    constants.create(firm.actor, name="signature", value="Regards")
    page = new_rule(boss, message="{{ constants.signatur }}").text
    assert "Did you mean “constants.signature”?" in page
    assert firm.all(Rule).count() == 1


def test_the_preview_uses_the_rules_stage_and_escapes(boss, firm):
    firm.deal("<b>Roof</b>")
    page = preview(boss, stage=firm.offer.pk, message="{{ deal.title }} in {{ stage.name }}")
    assert "Create the task “&lt;b&gt;Roof&lt;/b&gt; in Offer” for acme owner." in page
    assert firm.tasks() == []


def test_the_preview_repeats_only_a_text_that_the_plan_does_not_show(boss, firm):
    configure(firm.actor, language="de")
    firm.deal(amount="1200")
    page = preview(boss, message="{{ deal.amount | money }}")
    assert page.count("1.200,00") == 1
    assert "<blockquote>One\nTwo</blockquote>" in preview(boss, action="notify", message="One\nTwo")


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.any_database
def test_every_action_has_a_preview(boss, firm, action):
    firm.deal()
    assert "<p" in preview(boss, action=action, message="Hello")


def test_what_the_form_does_not_offer_survives_a_save(boss, firm):
    rule = firm.rule(delay="45m", action="move_stage", params={"stage_id": firm.won.pk})
    offer, won = firm.offer.pk, firm.won.pk
    stages.delete(firm.actor, firm.offer)
    stages.delete(firm.actor, firm.won)
    assert "stage has been deleted" in boss.get(url(rule)).text
    page = Form(boss, url(rule)).submit(name="Renamed").text
    assert "(a deleted stage), after 45 minutes, move the deal to (no longer available)." in page
    saved = firm.all(Rule).get()
    assert (saved.name, saved.stage_id, saved.params) == ("Renamed", offer, {"stage_id": won})
    assert saved.message == rule.message


def test_an_open_form_does_not_switch_a_rule_back_on(boss, firm):
    rule = firm.rule()
    form = Form(boss, url(rule))
    firm.edit(rule, mode="off", params={"assignee_id": firm.owner.pk})
    form.submit(**{"create_task-due_in_days": 3})
    rule = firm.all(Rule).get()
    assert (rule.mode, rule.params) == ("off", {"assignee_id": firm.owner.pk, "due_in_days": 3})


def test_a_link_can_fill_the_form_in(boss, firm):
    link = url(Rule, "add") + "?name=Count&action=set_variable&set_variable-name=last&delay=1d"
    Form(boss, link).submit()
    rule = firm.all(Rule).get()
    assert (rule.action, rule.params, rule.delay) == ("set_variable", {"name": "last"}, "1d")


OFFSET = "date.reached-offset_days"


@pytest.mark.parametrize(("side", "stored"), [("before", -2), ("after", 2)])
def test_days_before_or_after_a_date(boss, firm, side, stored):
    new_rule(boss, trigger="date.reached", **{OFFSET: "2", f"{OFFSET}-side": side})
    rule = firm.all(Rule).get()
    assert rule.trigger_params["offset_days"] == stored

    form = Form(boss, url(rule))
    assert (form.values[OFFSET], form.values[f"{OFFSET}-side"]) == ("2", side)
    form.submit()
    assert firm.all(Rule).get().version == 1
    form.submit(**{f"{OFFSET}-side": "after" if side == "before" else "before"})
    assert firm.all(Rule).get().trigger_params["offset_days"] == -stored


def test_an_error_in_the_sentence_names_its_field(boss):
    page = new_rule(boss, trigger="date.reached", **{OFFSET: "soon"}).text
    assert "Days from that date: Enter a whole number." in page
