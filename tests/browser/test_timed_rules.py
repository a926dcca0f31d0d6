from playwright.sync_api import expect


def test_a_date_rule_and_the_step_after_it(page, log_in, firm):
    firm.deal("Roof", close_date="2040-03-10")
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/")
    task_title = page.get_by_role("button", name="Task's title")
    page.get_by_label("Name", exact=True).fill("Closing soon")
    expect(page.get_by_label("Which date")).to_be_hidden()
    page.get_by_label("Trigger", exact=True).select_option(label="a date is reached")
    page.get_by_label("Which date").select_option(label="a task's due date")
    expect(task_title).to_be_visible()
    page.get_by_label("Which date").select_option(label="a deal's close date")
    expect(task_title).to_be_hidden()
    page.get_by_label("Days from that date").fill("1")
    expect(page.locator(".rule-sentence [data-one]:visible")).to_have_text("day")
    page.get_by_label("Title of the task").fill("Close {{ deal.title }}")
    expect(page.locator("#rule-preview")).to_contain_text("Close Roof")

    page.get_by_role("button", name="Save and continue editing").click()
    page.get_by_role("link", name="Add a step after this rule has acted").click()
    page.get_by_label("Name", exact=True).fill("Ask again")
    page.get_by_label("Title of the task").fill("Ask about ")
    page.get_by_role("button", name="Deal's title").click()
    expect(page.locator("#rule-preview")).to_contain_text("Ask about Roof")
    page.get_by_role("button", name="Save and continue editing").click()

    sequence = page.get_by_role("region", name="Sequence")
    expect(sequence).to_contain_text("When the rule “Closing soon” has acted")
    sequence.get_by_role("link", name="Closing soon").click()
    expect(sequence).to_contain_text("When it is 09:00, 1 day before a deal's close date")
