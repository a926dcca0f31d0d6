from playwright.sync_api import expect

from firmspace.companies.models import Invitation
from rules.models import Rule


def test_enter_saves_no_rule_and_a_double_click_saves_one(page, log_in, firm):
    firm.deal()
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/")
    page.get_by_label("Name", exact=True).fill("Follow up")
    page.keyboard.press("Enter")
    page.get_by_label("Title of the task").fill("Call")
    expect(page.locator("#rule-preview")).to_contain_text("Call")
    assert not firm.all(Rule)

    # The first request arrives, and the browser drops its answer for the second click's.
    def twice(route):
        route.fetch(max_redirects=0)
        route.continue_()

    page.route("**/rule/add/", twice)
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.get_by_text("was added successfully")).to_be_visible()
    assert firm.all(Rule).count() == 1


def test_reloading_the_team_page_invites_nobody_again(page, log_in, firm):
    log_in(firm.owner)
    page.goto("/team/")
    page.get_by_label("E-mail").fill("new@acme.example")
    page.get_by_role("button", name="Invite").click()
    expect(page.get_by_label("Invitation link")).to_be_visible()
    invitation = firm.all(Invitation).get()

    page.reload()

    assert firm.all(Invitation).get() == invitation
