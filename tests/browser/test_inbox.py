from playwright.sync_api import expect

from rules.engine.sweep import drain
from tests.rules.inbox.trouble import dead_letters, held_mails, mail_rule, offers
from tests.servers.scripted import DROP


def test_a_selection_is_marked_as_done(firm, page, log_in):
    dead_letters(firm, "Ada", "Bo", "Cy")
    log_in(firm.owner)
    page.goto("/inbox/")
    page.get_by_role("link", name="There is no mailbox").click()
    page.get_by_role("checkbox").nth(0).check()
    page.get_by_role("checkbox").nth(2).check()
    page.get_by_label("How do you know").fill("Sent by hand")
    page.get_by_label("How do you know").press("Enter")  # must not press "Try again"
    page.get_by_role("button", name="Mark as done").click()
    expect(page.get_by_text("2 jobs are marked as done.")).to_be_visible()
    assert firm.jobs() == ["succeeded", "failed", "succeeded"]


def test_an_unknown_mail_is_sent_again(firm, page, log_in, mailbox, mail_server):
    mail_server.script(DROP)
    mail_rule(firm)
    offers(firm, "Ada")
    log_in(firm.owner)
    page.goto("/inbox/")
    page.get_by_role("link", name="It is not known").click()
    page.get_by_label("it did not arrive").check()
    page.get_by_role("button", name="Send again").click()
    expect(page.get_by_text("1 job is checked and tried again.")).to_be_visible()
    drain()
    assert len(mail_server.received) == 2


def test_held_mails_are_rejected_together(firm, page, log_in, mailbox):
    held_mails(firm, "Ada", "Bo")
    log_in(firm.owner)
    page.goto("/inbox/")
    page.get_by_role("link", name="Thank you").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Reject all 2").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert firm.jobs() == ["cancelled", "cancelled"]


def test_discarding_asks_first(firm, page, log_in):
    incident = dead_letters(firm, "Ada", "Bo")
    log_in(firm.owner)
    page.goto(incident.get_absolute_url())
    page.get_by_label("For all 2 open jobs").check()
    discard, asked = page.locator("#decision").get_by_role("button", name="Discard"), []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    discard.click()
    assert len(asked) == 1 and firm.jobs() == ["failed", "failed"]
    page.once("dialog", lambda dialog: dialog.accept())
    discard.click()
    expect(page.get_by_text("2 jobs are discarded.")).to_be_visible()
