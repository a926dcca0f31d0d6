from playwright.sync_api import expect

from rules.models import Rule


def test_a_recipe_of_two_steps_is_saved_changed_restored_and_copied(page, log_in, firm):
    log_in(firm.owner)
    page.goto("/admin/rules/rule/")
    page.get_by_role("link", name="Answer within four working hours").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Remind of an unanswered enquiry")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("table").get_by_role("link", name="Remind of an unanswered enquiry").click()
    task, reminder = firm.all(Rule)
    assert reminder.follows == task

    firm.deal()
    due = reminder.jobs.get().due_at
    page.get_by_label("Delay", exact=True).select_option("3d")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_label("Keep their due times")).to_be_checked()
    page.get_by_role("button", name="Back to the form").click()
    expect(page.get_by_label("Delay", exact=True)).to_have_value("3d")
    page.get_by_role("button", name="Save and continue editing").click()
    page.get_by_label("Recompute their due times").check()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Versions (2)").click()
    assert reminder.jobs.get().due_at != due
    assert firm.all(Rule).last().message == reminder.message

    page.get_by_role("link", name="Restore").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_label("Delay", exact=True)).to_have_value("4wh")
    page.get_by_role("button", name="Duplicate").click()
    expect(page.get_by_text("This is the copy.")).to_be_visible()
