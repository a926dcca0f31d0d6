from playwright.sync_api import expect

from tests.rules.undo import mover, stages


def test_a_job_is_undone_from_its_deal_and_the_rest_from_the_rule(page, log_in, firm):
    rule = mover(firm)
    first, _second, moved_on = firm.deals(3, firm.offer)
    firm.move(moved_on, firm.won)
    log_in(firm.owner)

    page.goto(first.get_absolute_url())
    page.get_by_role("link", name="Undo").click()
    expect(page.get_by_text("Stage goes back from “Lost” to “Offer”.")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("The job was undone.")).to_be_visible()

    page.goto(f"/admin/rules/rule/{rule.pk}/change/")
    page.get_by_role("link", name="Undo").click()
    page.get_by_label("Everything since").fill("2020-01-01T08:00")
    page.get_by_role("button", name="Preview").click()
    page.wait_for_url("**/?since=*")
    page.get_by_role("button", name="Undo 1 job").click()

    expect(page.get_by_text("2 jobs have been undone")).to_be_visible()
    expect(page.get_by_text("“Deal 2”: Stage has been changed again since.")).to_be_visible()
    assert stages(firm) == ["Offer", "Offer", "Won"]
