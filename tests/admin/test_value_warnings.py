"""A text that names a missing constant or variable goes out with a gap."""

import pytest

from firmspace.billing.models import ReminderText
from firmspace.crm.services import constants, custom_fields, variables
from tests.admin.pages import Form, url


@pytest.mark.parametrize(("service", "group"), [(constants, "constants"), (variables, "variables")])
def test_deleting_or_renaming_a_value_names_what_uses_it(boss, firm, service, group):
    value, path = service.create(firm.actor, name="hours", value="24"), f"{group}.hours"
    firm.rule(name="Text", message="Within {{ " + path + " }} hours")
    firm.rule(name="Condition", conditions=[{"field": path, "op": "eq", "value": "24"}])
    firm.rule(name="Other", message="{{ " + path + "_open }}")
    firm.all(ReminderText).filter(level=1).update(body="{{ " + path + " }}")

    assert "will be empty" not in Form(boss, url(value)).submit(value="48").text
    for page in (boss.get(url(value, "delete")), Form(boss, url(value)).submit(name="time")):
        for user in ("Text", "Condition", "Reminder 1"):
            assert f"“{user}” uses “{path}”, which will be empty there." in page.text
        assert "“Other” uses" not in page.text


def test_deleting_a_custom_field_names_what_uses_it(boss, firm):
    field, path = custom_fields.create(firm.actor, name="tier"), "deal.custom.tier"
    firm.rule(name="Watching", trigger="deal.changed", trigger_params={"field": path})
    firm.rule(name="Writing", action="set_fields", params={"values": {path: "A"}})
    firm.rule(name="Other")

    page = boss.get(url(field, "delete")).text

    assert [name for name in ("Watching", "Writing", "Other") if f"“{name}” uses" in page] == [
        "Watching",
        "Writing",
    ]
