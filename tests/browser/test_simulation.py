from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from playwright.sync_api import expect

from tests.firm import Firm
from tests.rules.timers.samples import idle_rule


@pytest.fixture
def firm(transactional_db):
    with time_machine.travel(timezone.now() - timedelta(60)):
        return Firm("acme")


def test_three_rules_are_built_backtested_and_seen_ahead(page, log_in, firm, mailbox):
    today = firm.company.today()

    def deal(title, days_ago, closes_in, amount):
        with time_machine.travel(timezone.now() - timedelta(days_ago)):
            customer = firm.contact(email="buyer@customer.example")
            values = {"amount": amount, "close_date": today + timedelta(closes_in)}
            return firm.deal(title, firm.offer, contact=customer, **values)

    def field(label):
        return page.get_by_label(label, exact=True).filter(visible=True)

    def condition(label):
        page.get_by_role("button", name="Add a condition").click()
        field("Field").select_option(label=label)

    def backtest_and_save(expected):
        page.get_by_role("button", name="Backtest").click()
        expect(page.locator("#trial-result")).to_contain_text("Would act: 1")
        expect(page.locator("#trial-result")).to_contain_text(expected)
        page.get_by_role("button", name="Save and continue editing").click()
        expect(page.get_by_role("link", name="Backtest")).to_be_visible()

    deal("Old roof", 40, -20, 9000)
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/?name=Closing")
    field("Trigger").select_option(label="a date is reached")
    page.get_by_label("Which date").select_option(label="a deal's close date")
    page.get_by_label("Days from that date").fill("1")
    page.get_by_label("Title of the task").fill("Close {{ deal.title }}")
    backtest_and_save("Close Old roof")

    page.goto("/admin/rules/rule/add/?name=Nudge")
    field("Trigger").select_option(label="a deal is idle")
    page.locator("[name='deal.idle-days']").fill("10")
    field("Action").select_option("notify")
    page.locator("#id_message").fill("{{ deal.title }} is idle")
    condition("Deal's amount")
    field("Comparison").select_option(label="is more than")
    page.locator(".rule-condition").get_by_label("Value", exact=True).fill("5000")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#trial-result")).to_contain_text("true, with the value “9000”")
    backtest_and_save("Old roof is idle")

    page.goto("/admin/rules/rule/add/?name=Mail")
    field("Stage").select_option(label="Offer")
    field("Delay").select_option("1d")
    field("Action").select_option("send_email")
    page.locator("#id_message").fill("Any questions about {{ deal.title }}?")
    page.get_by_label("In working hours only").check()
    backtest_and_save("buyer@customer.example")
    page.get_by_role("link", name="Add a step after this rule has acted").click()
    field("Name").fill("Call")
    field("Delay").select_option("3d")
    page.get_by_label("Title of the task").fill("Call about {{ deal.title }}")
    condition("The customer has not replied since")
    page.get_by_label("In working hours only").check()
    backtest_and_save("Call about Old roof")

    deal("New roof", 0, 5, 9000)
    page.goto("/deals/")
    page.get_by_role("link", name="Upcoming").click()
    field("Period").select_option("30")
    page.get_by_role("button", name="Filter").click()
    for text in ("Close New roof", "New roof is idle", "about New roof?", "Then “Call” follows"):
        expect(page.locator("main")).to_contain_text(text)
    page.get_by_text("Postpone, run or cancel").click()
    field("Postpone to").fill(f"{today + timedelta(20)}T10:00")
    page.get_by_role("button", name="Postpone").click()
    expect(page.locator("main section").nth(-2)).to_contain_text("about New roof?")
    expect(page.locator("main section").last).to_contain_text("Call about New roof")

    page.get_by_role("link", name="New roof").first.click()
    page.get_by_role("link", name="Why did a rule not act?").click()
    expect(page.locator("main")).to_contain_text("Its job is still waiting.")


def test_fewer_idle_days_are_confirmed_and_switching_off_counts_the_dates(page, log_in, firm):
    with time_machine.travel(timezone.now() - timedelta(8)):
        rule = idle_rule(firm, delay="1h")
        deal = firm.deal()
    log_in(firm.owner)
    page.goto(f"/admin/rules/rule/{rule.pk}/change/")
    page.get_by_label("Off", exact=True).check()
    expect(page.get_by_text("1 upcoming job, which waits for its date")).to_be_visible()
    page.get_by_label("Live", exact=True).check()
    page.locator("[name='deal.idle-days']").fill("7")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The rule starts for it at once.")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()

    page.goto(deal.get_absolute_url())
    expect(page.locator("section", has_text="What rules will do")).to_contain_text("Follow up")
