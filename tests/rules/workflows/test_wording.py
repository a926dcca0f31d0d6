import pytest
from django.utils import translation

from rules.admin.wording import sentence
from rules.language.conditions import all_in_words
from rules.workflows.wording import Wording
from tests.firm import Firm
from tests.rules.workflows.building import at_least, branch, mail, move, task, wait, workflow


def test_a_step_says_what_matters(firm):
    values = {"deal.amount": 5, "customer.phone": "1"}
    steps = [
        mail(delay="1d"),
        mail(params={"to": "owner"}),
        move("talk", firm.offer),
        {"key": "set", "action": "set_fields", "params": {"values": values}},
        branch("size", at_least(5000)),
        wait("back", "deal.stage_entered", "3wd", stage_id=firm.offer.pk),
    ]
    assert list(map(Wording(firm.company).step, steps)) == [
        "After 1 day, send the customer an e-mail",
        "Send the deal's owner an e-mail",
        "Move the deal to Offer",
        "Set the deal's amount, the customer's phone",
        "Check whether the deal's amount is at least 5,000",
        "Wait up to 3 working days until a deal enters Offer",
    ]


def test_a_workflow_is_one_sentence_and_its_steps_lead_to_its_page(firm):
    flow = workflow(firm, task("call"), branch("size", at_least(5), then=[task("more")]))
    assert sentence(flow, None) == (
        "When a deal enters Offer: create a task, check whether the deal's amount is at least 5, "
        "and 1 more step."
    )
    page = f"/admin/rules/workflow/{flow.pk}/change/"
    assert flow.get_edit_url() == page
    assert flow.step_rows.get(step_key="more").get_edit_url() == f"{page}#step-more"


def test_a_workflows_sentence_tells_its_delays(firm):
    flow = workflow(firm, task("call", delay="1d"))
    assert sentence(flow, None) == "When a deal enters Offer: after 1 day, create a task."


def test_the_journal_shows_no_key_that_the_editor_has_made(transactional_db):
    steps = [task("create_task_2"), wait("wait"), task("call"), task("create_task", name="Ask")]
    flow = workflow(Firm("muster", language="de"), *steps, name="W")
    assert [row.name for row in flow.step_rows.order_by("pk")] == [
        "W · eine Aufgabe erstellen (2)",
        "W · auf ein Ereignis warten",
        "W · call",
        "W · Ask",
    ]


@pytest.mark.parametrize(
    ("language", "condition", "words"),
    [
        ("en", ("deal.amount", "gt", "1234.50"), "the deal's amount is more than 1,234.5"),
        ("de", ("deal.amount", "gte", "5000"), "Betrag des Deals ist mindestens 5.000"),
        ("en", ("deal.amount", "in", [1000, 2000]), "the deal's amount is one of “1000”, “2000”"),
        ("en", ("deal.custom.hold", "eq", True), "the deal's “hold” is yes"),
        ("en", ("deal.title", "eq", "true"), "the deal's title is “true”"),
        ("en", ("company.name", "eq", "5000"), "your company's name is “5000”"),
        ("en", ("data.Size", "eq", "L"), "data.Size is “L”"),
    ],
)
def test_a_condition_reads_as_part_of_a_sentence(language, condition, words):
    with translation.override(language):
        assert all_in_words([dict(zip(("field", "op", "value"), condition, strict=True))]) == words
