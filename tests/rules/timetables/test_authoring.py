import pytest

from rules.admin.wording import trigger_phrase
from rules.authoring.importing import import_rules
from rules.engine.sweep import sweep
from rules.models import Rule
from rules.triggers.timetable import scopes
from tests.admin.pages import Form, errors, url
from tests.refusals import refused
from tests.rules.authoring.test_files import exported, file_of
from tests.rules.timetables.samples import MONDAYS, NO_TASK, digest, scheduled

pytestmark = [pytest.mark.usefixtures("clock"), pytest.mark.any_database]
DIGEST, CONTACTS = {"over": "deals", "digest": True}, {"over": "contacts"}
COPY = {"to": "owner", "cc": "customer"}
SET_AMOUNT = {"action": "set_fields", "params": {"values": {"deal.amount": "1"}}, "message": ""}


@pytest.mark.parametrize(
    ("timetable", "values", "field", "code"),
    [
        ({"every": "year"}, {}, "trigger_params.every", "invalid_choice"),
        ({"on": [8]}, {}, "trigger_params.on", "invalid_days"),
        ({"every": "day"}, {}, "trigger_params.on", "invalid_days"),
        ({"every": "month", "on": [0]}, {}, "trigger_params.on", "invalid_choice"),
        ({"on": 1}, {}, "trigger_params.on", "invalid_list"),
        ({"at": "8"}, {}, "trigger_params.at", "invalid"),
        ({"over": "notes"}, {}, "trigger_params.over", "invalid_choice"),
        ({"digest": True}, {}, "trigger_params.digest", "no_records"),
        ({}, {"conditions": [NO_TASK]}, "conditions", "unknown_field"),
        ({}, {"frequency": "once"}, "frequency", "no_record"),
        (DIGEST, {"rollout": 50}, "rollout", "no_record"),
        ({}, {"action": "add_note"}, "action", "no_contact"),
        (CONTACTS, {"action": "add_note", "params": {"on": "deal"}}, "action", "no_deal"),
        (DIGEST, {"action": "send_email"}, "params.to", "no_contact"),
        ({}, {"action": "send_email", "params": COPY}, "params.to", "no_contact"),
        (DIGEST, SET_AMOUNT, "action", "no_deal"),
    ],
)
def test_what_cannot_work_is_refused_by_name(firm, timetable, values, field, code):
    assert refused(scheduled, firm, timetable, **values) == {field: code}


def test_only_a_schedule_over_deals_can_move_them_or_have_a_stage(firm):
    move = {"action": "move_stage", "params": {"stage_id": firm.won.pk}}
    assert refused(scheduled, firm, **move) == {"action": "no_deal"}
    assert refused(scheduled, firm, stage=firm.offer) == {"stage": "no_deal"}
    assert scheduled(firm, {"over": "deals"}, stage=firm.offer, **move).pk


def test_too_many_records_are_refused(firm, monkeypatch):
    monkeypatch.setattr(scopes, "MOST_RECORDS", 1)
    firm.deals(2)
    assert refused(digest, firm) == {"trigger_params.over": "too_many_records"}
    assert digest(firm, stage=firm.offer).pk


@pytest.mark.parametrize(
    ("timetable", "words"),
    [
        ({"on": [5, 1, 5]}, "it is 08:00 on a Monday or Friday"),
        ({"every": "day", "on": []} | CONTACTS, "it is 08:00 on any day (for each contact)"),
        (
            {"every": "month", "on": [-1, 15]} | DIGEST,
            "it is 08:00 on day 15 or the last day of a month "
            "(a digest of open deals for each owner)",
        ),
    ],
)
def test_in_words(firm, timetable, words):
    assert trigger_phrase(scheduled(firm, timetable)) == words


def test_through_the_api_a_file_and_the_versions(api, boss, firm, outsider):
    timetable = {"every": "month", "on": [15, -1], "at": "07:00"} | DIGEST
    values = {"trigger": "schedule", "action": "notify", "message": "{{ digest.lines }}"}
    made = api.create("rules", name="List", trigger_params=timetable, **values)
    assert made["trigger_params"] == timetable
    asked = {"rule_id": made["id"], "deal_id": firm.deal().pk, "fingerprint": "1"}
    assert "no_record" in api.post("jobs", asked).text
    assert "Roof" in api.items("forecast?days=20")[0]["text"]

    [copy] = import_rules(outsider.actor, file_of(*exported(firm)["rules"]), keep_modes=True)
    assert copy.trigger_params == timetable and copy.timers.count() == 1

    api.patch(f"rules/{made['id']}", {"trigger_params": {"every": "day"} | DIGEST})
    versions = boss.get(url(firm.all(Rule).get(), "history")).text
    assert "on any day" in versions and "day 15 or the last day" in versions


def test_a_job_can_be_asked_for_about_one_of_its_records(api, firm):
    rule = scheduled(firm, {"over": "deals"})
    api.create("jobs", rule_id=rule.pk, deal_id=firm.deal().pk, fingerprint="1")
    sweep()
    assert firm.tasks() == ["Weekly Roof"]


def test_the_form_knows_a_digests_placeholders(boss, firm):
    form = Form(boss, url(digest(firm)))
    assert errors(form.submit(message="{{ deal.title }}")) == {"message": ["unknown_placeholder"]}
    form.submit(message="{{ owner.name }}")
    assert firm.all(Rule).get().trigger_params == MONDAYS | DIGEST
    assert firm.all(Rule).get().message == "{{ owner.name }}"
