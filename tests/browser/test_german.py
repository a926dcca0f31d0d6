"""German words are long, and its verbs come last."""

import pytest

from tests.firm import Firm
from tests.rules.workflows.building import task, workflow

TOO_WIDE = "element => element.scrollWidth > element.clientWidth"
# The sentence as it is read: each dropdown stands for its choice.
SENTENCE = """sentence => {
  const read = (node) =>
    node.hidden || node.type === "hidden"
      ? ""
      : node.selectedOptions?.[0].text ?? node.value ?? node.data
        ?? [...node.childNodes].map(read).join("");
  return read(sentence).replace(/\\s+/g, " ").trim();
}"""


@pytest.fixture
def german(log_in):
    firm = Firm("muster", language="de")
    log_in(firm.owner)
    return firm


def test_the_rule_form_reads_as_a_sentence(page, german):
    closing = {"field": "deal.close_date", "offset_days": -2, "at": "08:00"}
    rules = {
        "ein Deal eine Phase erreicht und die Phase Angebot ist": german.rule(),
        "ein Kontakt erstellt wird": german.rule(trigger="contact.created"),
        "ein Deal ruht (seit 1 Tag) und die Phase beliebig ist": german.rule(
            trigger="deal.idle", trigger_params={"days": 1}
        ),
        "ein Datum erreicht ist (2 Tage vor Abschlussdatum eines Deals um 08:00 Uhr)"
        " und die Phase beliebig ist": german.rule(trigger="date.reached", trigger_params=closing),
    }
    for when, rule in rules.items():
        page.goto(f"/admin/rules/rule/{rule.pk}/change/")
        sentence = page.locator(".rule-sentence").evaluate(SENTENCE)
        assert sentence == f"Wenn {when} dann nach 1 Stunde eine Aufgabe erstellen"


def test_long_words_fit(page, german):
    german.rule(delay="now", action="notify")
    customer = german.contact("Beispiel Wohnungsbaugenossenschaft")
    deal = german.deal("Dachflächenfenstererneuerung", german.offer, contact=customer, amount=99999)
    page.goto("/journal/")
    assert not page.locator("#sidebar").evaluate(TOO_WIDE)

    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/journal/", deal.get_absolute_url(), "/admin/rules/rule/add/"):
        page.goto(path)
        assert not page.locator("html").evaluate(TOO_WIDE), path
    page.goto(f"/contacts/{customer.pk}/")
    assert page.get_by_role("link", name=deal.title).bounding_box()["width"] > 200


def test_the_editors_bar_is_one_row_across_a_phone(page, german):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(workflow(german, task("one")).get_edit_url())
    bar = page.locator(".workflow-bar")
    save, delete = bar.get_by_text("Speichern", exact=True), bar.get_by_text("Löschen")

    assert bar.bounding_box()["width"] == page.locator(".flow-canvas").bounding_box()["width"]
    assert delete.bounding_box()["y"] == pytest.approx(save.bounding_box()["y"], abs=2)
    page.get_by_label("Name", exact=True).fill("Nachfassen")
    bar.get_by_text("Nicht gespeichert", exact=True).wait_for()
    assert delete.bounding_box()["y"] == pytest.approx(save.bounding_box()["y"], abs=2)
