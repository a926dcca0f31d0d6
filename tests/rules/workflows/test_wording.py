from rules.admin.wording import sentence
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
        "Set Deal's amount, Customer's phone",
        "Check whether Deal's amount is at least “5000”",
        "Wait up to 3 working days until a deal enters Offer",
    ]


def test_a_workflow_is_one_sentence_and_its_steps_lead_to_its_page(firm):
    flow = workflow(firm, task("call"), branch("size", at_least(5), then=[task("more")]))
    assert sentence(flow, None) == (
        "When a deal enters Offer: create a task, check whether Deal's amount is at least “5”, "
        "and 1 more step."
    )
    page = f"/admin/rules/workflow/{flow.pk}/change/"
    assert flow.get_edit_url() == page
    assert flow.step_rows.get(step_key="more").get_edit_url() == f"{page}#step-more"


def test_the_journal_shows_no_key_that_the_editor_has_made(transactional_db):
    steps = [task("create_task_2"), wait("wait"), task("call"), task("create_task", name="Ask")]
    flow = workflow(Firm("muster", language="de"), *steps, name="W")
    assert [row.name for row in flow.step_rows.order_by("pk")] == [
        "W · eine Aufgabe erstellen (2)",
        "W · auf ein Ereignis warten",
        "W · call",
        "W · Ask",
    ]
