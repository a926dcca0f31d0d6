from playwright.sync_api import expect

from tests.rules.runs.samples import follow_up
from tests.rules.workflows.building import runs


def test_a_salesperson_starts_a_run_follows_it_and_stops_it(page, log_in, firm):
    follow_up(firm, trigger="manual", trigger_params={"on": "deal"})
    log_in(firm.member("Kim"))
    page.goto(firm.deal(amount=9000).get_absolute_url())

    page.get_by_role("button", name="Offer follow-up").click()
    workflows = page.get_by_role("region", name="Workflows")
    expect(workflows.locator("[aria-current=step]")).to_contain_text("at the latest")
    expect(workflows.get_by_text("Call them")).to_be_visible()

    page.once("dialog", lambda question: question.accept())
    workflows.get_by_role("button", name="Stop the run").click()

    expect(workflows.get_by_text("Stopped: Kim stopped the run.")).to_be_visible()
    expect(workflows.get_by_text("Call them")).to_be_hidden()
    assert runs(firm) == [("stopped", "stopped_by_hand")]
