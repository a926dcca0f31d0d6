from playwright.sync_api import expect

from firmspace.crm.services import custom_fields
from rules.models import Rule


def test_building_conditions_row_by_row(page, log_in, firm):
    region = {"name": "region", "label": "Region", "choices": ["North", "South"]}
    custom_fields.create(firm.actor, kind="choice", **region)
    firm.deal(amount="1200")
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/?name=Nudge")
    page.get_by_label("Delay").select_option(label="after…")
    page.get_by_label("How long after").fill("10")

    def add(field):
        page.get_by_role("button", name="Add a condition").click()
        row = page.locator(".rule-condition").last
        row.get_by_label("Field", exact=True).select_option(label=field)
        return row

    amount = add("Deal's amount")
    amount.get_by_label("Comparison").select_option(label="is more than")
    amount.get_by_label("Value").fill("5000")
    expect(page.locator("#rule-preview")).to_contain_text("A condition does not hold")
    add("Deal's title").get_by_role("button", name="Remove").click()
    south = add("Deal's “Region”")
    south.get_by_label("And, or").select_option("or")
    south.get_by_label("Value").select_option("South")
    add("The customer has not replied since")
    page.get_by_label("In working hours only").check()
    page.get_by_label("How often for each record").select_option("once_in_days")
    page.get_by_label("Days in between").fill("30")
    page.get_by_role("button", name="Save and continue editing").click()
    expect(page.locator(".rule-condition")).to_have_count(3)
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.locator(".automations .sentence")).to_have_text(
        "When a deal enters a stage, after 10 days, create a task. Only if: (the deal's amount is"
        " more than 5,000 or the deal's “Region” is “South”) and the customer has not replied"
        " since. In working hours only. At most once in 30 days for each record."
    )
    assert firm.all(Rule).get().version == 1
