from playwright.sync_api import expect

from tests.rules.hearing.samples import mover


def new_rule(page, name, trigger):
    page.goto("/admin/rules/rule/add/")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Trigger", exact=True).select_option(label=trigger)


def visible(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def test_rules_on_changed_fields(page, log_in, firm):
    contact = firm.contact(phone="030 1")
    deal = firm.deal(amount=100, contact=contact)
    log_in(firm.owner)
    for trigger, field, value in [
        ("a deal's field changes", "Deal's amount", "1,500"),
        ("a contact's field changes", "Customer's phone", "030 2"),
    ]:
        new_rule(page, field, trigger)
        visible(page, "Which field").select_option(label=field)
        page.get_by_role("textbox", name="New value").fill(value)
        page.get_by_label("Title of the task").fill("Was ")
        page.get_by_role("button", name="Old value").click()
        expect(page.locator("#rule-preview")).to_contain_text("Create the task “Was")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#result_list")).to_contain_text(f"When the {field.lower()} changes to")

    for record, label, value in [(deal, "Amount", "1500"), (contact, "Phone", "030 2")]:
        page.goto(f"{record.get_absolute_url()}edit/")
        page.get_by_label(label).fill(value)
        page.get_by_role("button", name="Save").click()
        page.wait_for_url(record.get_absolute_url())
    assert firm.tasks() == ["Was 100.00", "Was 030 1"]


def test_a_button_for_one_deal_and_for_ticked_rows(page, log_in, firm):
    deal, *_others = firm.deals(3)
    log_in(firm.owner)
    new_rule(page, "Call back", "someone presses its button")
    visible(page, "Button for").select_option(label="contacts")
    expect(page.get_by_role("button", name="Deal's title")).to_be_hidden()
    visible(page, "Button for").select_option(label="deals")
    page.get_by_label("Title of the task").fill("Call about {{ deal.title }}")
    page.get_by_role("button", name="Save", exact=True).click()

    page.goto(deal.get_absolute_url())
    page.get_by_role("button", name="Call back").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Created the task “Call about Deal 0”")
    assert firm.tasks() == ["Call about Deal 0"]

    page.goto("/deals/")
    page.get_by_role("link", name="Lead", exact=True).click()
    page.get_by_label("Tick all on this page").check()
    page.get_by_label("Tick “Deal 0”").uncheck()
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Call back").click()
    expect(page.locator("#started .badge")).to_have_text(["Done"] * 2)
    assert sorted(firm.tasks()) == [f"Call about Deal {number}" for number in range(3)]


def test_a_warning_lets_one_rule_hear_another(page, log_in, firm):
    mover(firm, firm.lead, firm.offer, announce=False)
    listener = firm.rule(delay="now")
    log_in(firm.owner)
    page.goto(f"/admin/rules/rule/{listener.pk}/change/")
    page.get_by_role("button", name="Let other rules hear it").click()

    box = page.get_by_label("Other rules hear what it changes")
    expect(box).to_be_checked()
    page.get_by_label("Action", exact=True).select_option(label="notify a colleague")
    expect(box).to_be_hidden()
    firm.deal()
    assert firm.tasks() == ["Follow up on Roof"]
