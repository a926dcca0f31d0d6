"""Counted fields, comparisons, working time and recipients, from the form to the mail."""

from playwright.sync_api import expect

from firmspace.crm.services import tasks
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Job, Rule


def add_condition(page, field, comparison, *values):
    page.get_by_role("button", name="Add a condition").click()
    row = page.locator(".rule-condition").last
    row.get_by_label("Field", exact=True).select_option(field)
    row.get_by_label("Comparison").select_option(label=comparison)
    for label, value in zip(("Value", "Upper limit"), values, strict=False):
        row.get_by_label(label).fill(value)
    return row


def test_a_rule_that_asks_much_and_mails_several(page, log_in, firm, mailbox, mail_server):
    customer = firm.contact(email="a@example.org")
    firm.deal("Old roof", firm.won, contact=customer, amount=7500)
    deal = firm.deal("New roof", contact=customer, custom={"agent": "b@example.org"})
    tasks.create(firm.actor, title="Measure", deal=deal)
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/?name=Ask&trigger=task.created&action=send_email")
    page.get_by_label("Delay").select_option(label="after…")
    page.get_by_label("How long after").fill("4")
    page.get_by_label("Unit of time").select_option(label="working hours")
    add_condition(page, "customer.won_total", "is between", "5,000", "7,500")
    row = add_condition(page, "deal.open_tasks", "is none of", "0; 9")
    expect(row.get_by_label("Upper limit")).to_be_hidden()
    add_condition(page, "deal.days_in_stage", "is at most", "3")
    add_condition(page, "deal.days_untouched", "is less than", "3")
    add_condition(page, "customer.open_deals", "is", "1")
    add_condition(page, "deal.title", "starts with", "new")
    add_condition(page, "customer.email", "ends with", ".org")
    add_condition(page, "task.title", "does not contain", "test")
    add_condition(page, "task.kind", "is").get_by_label("Value").select_option(label="Call")
    page.get_by_label("Text of the e-mail").fill("{{ customer.won_total|money }} so far")
    page.locator("#id_send_email-to").fill("{{ deal.custom.agent }}")
    page.locator("#id_send_email-cc").fill("customer")
    page.locator("#id_send_email-bcc").fill("owner")
    expect(page.locator("#rule-preview")).to_contain_text(
        "b@example.org (Cc: a@example.org; Bcc: owner@acme.example)"
    )
    page.get_by_role("button", name="Save", exact=True).click()

    sentence = page.locator(".automations .sentence")
    expect(sentence).to_contain_text("after 4 working hours")
    expect(sentence).to_contain_text("the customer's won total is between 5,000 and 7,500")
    expect(sentence).to_contain_text("the task's kind is “Call”")
    for kind in ("call", "meeting"):
        tasks.create(firm.actor, title="Talk", deal=deal, kind=kind)
    by_hand.run_now(firm.actor, firm.all(Job))
    drain()
    [mail] = mail_server.received
    assert mail.recipients == ["b@example.org", "a@example.org", "owner@acme.example"]
    assert mail.text == "€7,500.00 so far"
    assert firm.all(Rule).get().delay == "4wh"
