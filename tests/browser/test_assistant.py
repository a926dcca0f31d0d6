from playwright.sync_api import expect

from rules.engine.sweep import sweep
from rules.models import Job, Rule
from tests.crash.children import environment
from tests.servers.model import call, says
from tests.servers.product import Served


def test_chatting_and_confirming(page, log_in, firm, model, mailbox):
    contact = firm.contact(email="customer@client.example")
    body = "Hello,\n\nis our offer for the roof still of interest?"
    model.script(
        says("There is one open deal: Roof."),
        call("create_task", title="Call back"),
        call("send_email", contact_id=contact.pk, subject="Your roof", body=body),
    )
    log_in(firm.owner)
    page.goto("/tasks/")
    page.get_by_role("link", name="Assistant").click()

    def ask(question, answer):
        page.get_by_label("Ask a question").fill(question)
        page.get_by_role("button", name="Ask", exact=True).click()
        expect(page.locator("#turns")).to_contain_text(answer)

    ask("What is open?", "one open deal")
    ask("Remind me to call.", "Create the task")
    page.get_by_label("Ask a question").fill("And then")
    page.get_by_role("button", name="Yes, do it").dblclick()
    expect(page.locator("#turns")).to_contain_text("Created the task")
    expect(page.get_by_label("Ask a question")).to_have_value("And then")
    ask("Write to the customer.", "still of interest")
    assert firm.tasks() == ["Call back"]


def test_a_slow_answer_and_a_slow_failure_reach_the_page(page, log_in, firm, model):
    failure, answer = model.hang(then=503), model.hang(then=says("One deal is open."))
    box, turns = page.get_by_label("Ask a question"), page.locator("#turns")
    log_in(firm.owner)
    with Served(environment(**model.environment), "serve", "--port", "0") as server:
        page.goto(f"{server.url}/assistant/")
        box.fill("What is open?")
        page.get_by_role("button", name="Ask", exact=True).click()
        expect(turns).to_contain_text("thinking")
        expect(page.locator("#left")).to_contain_text("99 questions")
        failure.release()
        expect(turns).to_contain_text("cannot answer now")
        expect(box).to_have_value("What is open?")
        expect(page.locator("#left")).to_contain_text("100 questions")

        page.get_by_role("button", name="Ask", exact=True).click()
        expect(turns).to_contain_text("thinking")
        box.fill("And then")
        answer.release()
        expect(turns).to_contain_text("One deal is open.")
        expect(box).to_have_value("And then")


def test_writing_an_ai_rule(page, log_in, firm, model):
    deal = firm.deal()
    log_in(firm.owner)
    page.goto("/admin/rules/rule/add/")
    page.get_by_label("Name", exact=True).fill("Next step")
    page.get_by_label("Action", exact=True).select_option(label="ask the AI to act")
    page.get_by_label("Read a deal").check()
    page.get_by_label("Add a note", exact=True).check()
    page.locator("#id_message").fill("Sum up {{ deal.title }}.")
    expect(page.locator("#rule-preview")).to_contain_text("Ask the AI: “Sum up Roof.”")
    page.get_by_role("button", name="Save and continue editing").click()
    expect(page.locator(".banner.success")).to_contain_text("Next step")
    assert firm.all(Rule).get().params == {"tools": ["get_deal", "add_note"]}

    model.script(call("get_deal", deal_id=deal.pk), call("add_note", body="Open", deal_id=deal.pk))
    firm.edit(firm.all(Rule).get(), trigger="deal.won", delay="now")
    firm.move(deal, firm.won)
    sweep()
    page.goto(f"/jobs/{firm.all(Job).get().pk}/")
    expect(page.locator("main")).to_contain_text("Looked up: get_deal")
