"""Ranges, working time and copies in the API, in files and in versions."""

import json

from rules.authoring.exporting import export_rules
from rules.authoring.importing import import_rules
from rules.models import Rule
from tests.admin.pages import url
from tests.api.client import Api

VALUES = {
    "delay": "2wd",
    "conditions": [{"field": "customer.won_total", "op": "between", "value": [1, "7.5"]}],
    "params": {"to": "{{ customer.email }}", "cc": "owner", "bcc": "archive@example.org"},
}


def test_they_go_through_the_api_a_file_and_the_versions(firm, outsider, boss):
    api = Api(firm)
    made = api.create("rules", name="Thanks", trigger="deal.won", action="send_email")
    shown = api.patch(f"rules/{made['id']}", VALUES).json()
    assert {name: shown[name] for name in VALUES} == VALUES

    rule = firm.all(Rule).get()
    file = json.dumps(export_rules(firm.company, [rule])).encode()
    [copy] = import_rules(outsider.actor, file)
    assert {name: getattr(copy, name) for name in VALUES} == VALUES

    page = boss.get(url(rule, "history")).text
    assert "Bcc:</strong> <ins>archive@example.org</ins>" in page
    assert "after 2 working days" in page and "is between 1 and 7.5" in page


def test_working_time_that_would_never_pass_is_refused(firm):
    body = {"name": "Never", "trigger": "deal.won", "action": "notify", "delay": "3000wd"}
    response = Api(firm).post("rules", body)
    assert response.status_code == 422 and "more than ten years" in response.text
