import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from firmspace.crm.models import Contact, Note
from firmspace.crm.services import notes, stages
from tests.firm import PASSWORD

BROKEN_WORDS = """board => {
  const broken = [], texts = document.createTreeWalker(board, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.fixture(autouse=True)
def _logged_in(firm, log_in):
    log_in(firm.owner)


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()


def test_a_half_written_note_outlasts_all_else_on_the_deals_page(page, firm):
    deal, other = firm.deal(), firm.deal()
    page.goto(deal.get_absolute_url())
    note, task = page.get_by_label("New note"), page.get_by_label("New task")
    note.fill("She said\nthat")
    task.fill("Call")
    press(page, "Add the task")
    expect(note).to_have_value("She said\nthat")
    expect(task).to_have_value("")

    task.fill(" ")
    page.get_by_label("Due date").fill("2027-03-01")
    for button in ("Add the task", "Tick off “Call”", "Offer"):  # the first is refused
        press(page, button)
        expect(note).to_have_value("She said\nthat")
        expect(page.get_by_label("Due date")).to_have_value("2027-03-01")
    page.goto(other.get_absolute_url())
    expect(note).to_have_value("")

    page.goto(deal.get_absolute_url())
    press(page, "Add the note")
    expect(note).to_have_value("")
    expect(page.get_by_label("Due date")).to_have_value("2027-03-01")
    assert (deal.notes.get().body, deal.tasks.count()) == ("She said\nthat", 1)


def test_a_half_written_task_outlasts_ticking_another(page, firm):
    page.goto("/tasks/")
    page.get_by_label("New task").fill("Call")
    press(page, "Add the task")
    page.get_by_label("New task").fill("Write to")
    press(page, "Tick off “Call”")
    expect(page.get_by_label("New task")).to_have_value("Write to")


def test_a_note_that_meets_an_ended_session_is_there_after_the_login(page, firm):
    page.goto(f"/contacts/{firm.contact().pk}/")
    page.get_by_label("New note").fill("A long story")
    Session.objects.all().delete()
    press(page, "Add the note")
    page.get_by_label("E-mail").fill(firm.owner.email)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    expect(page.get_by_label("New note")).to_have_value("A long story")


def test_the_board_breaks_no_word_that_fits_a_column(page, firm):
    stages.update(firm.actor, firm.offer, name="Auftragsbestätigungsprüfung")
    contact = firm.contact(organisation="Wohnungsbaugenossenschaft Musterstadt")
    firm.deal("Photovoltaikanlagenwartung Mehrfamilienhaus", contact=contact)
    firm.deal("R" * 300, firm.won)
    page.goto("/deals/")
    for width in (1280, 375):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator(".board").evaluate(BROKEN_WORDS) == ["R" * 300]


def test_an_admin_decides_about_each_mention_while_erasing(page, firm):
    stray = firm.contact("Weiß Bau")
    customer = firm.contact("Hans Beispiel", organisation="Weiß Bau")
    notes.create(firm.actor, contact=customer, body="Sent by Weiß Bau")
    page.goto(f"/contacts/{stray.pk}/")
    press(page, "Erase…", "link")
    page.get_by_label("Sent by Weiß Bau").check()
    press(page, "Erase for good")
    expect(page.get_by_role("status")).to_contain_text("were left as they are")
    assert firm.all(Note).get().body == "Sent by […]"
    assert firm.all(Contact).get().organisation == "Weiß Bau"
