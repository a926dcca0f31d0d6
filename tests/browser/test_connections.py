from playwright.sync_api import expect

from firmspace.mail.models import Mailbox
from firmspace.outbound.secrets import reveal
from tests.admin.pages import url


def test_the_test_uses_and_keeps_what_was_typed(firm, page, log_in, mailbox, mail_server):
    mail_server.password = "the new one"
    mail_server.stop()
    log_in(firm.owner)
    page.goto(url(mailbox))
    page.get_by_label("Password").fill("the new one")
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator(".health")).to_contain_text("The last call failed")
    assert reveal(firm.all(Mailbox).get().password) == "the new one"
    assert "the new one" not in page.content()

    mail_server.start()
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator(".health")).to_contain_text("Working")

    page.get_by_label("Sender's name").fill("Acme")
    page.get_by_label("Sender's name").press("Enter")  # saves, and makes no call
    expect(page.locator(".banner.success")).to_contain_text("was changed")
    assert len(mail_server.logins) == 1
