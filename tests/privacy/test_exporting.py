import re
from datetime import date

from firmspace.companies.configuration import configure
from firmspace.crm.services import contacts, custom_fields, deals, tasks
from rules.engine.sweep import drain
from tests.api.client import Api
from tests.billing import issued, line, pay


def exported(client, contact):
    page = client.get(f"/contacts/{contact.pk}/export/").text
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def test_the_person_reads_words_and_no_json(clock, firm, owner_client, mailbox):
    firm.rule(action="send_email", delay="now", mode="review", message="Dear {{ customer.name }}")
    custom_fields.create(firm.actor, on="contact", name="born", label="Birthday", kind="date")
    person = firm.contact("Ina Alt", email="ina@client.example", custom={"born": "1980-05-04"})
    person = contacts.update(firm.actor, person, name="Ina Neu")
    deal = firm.deal(stage=firm.offer, contact=person, amount=1200, owner=firm.owner)
    tasks.create(firm.actor, title="Call", deal=deal, due_date=date(2027, 3, 5))
    pay(firm, issued(firm, contact=person, lines=[line("80.5", "2")]), 100)
    event = {"specversion": "1.0", "id": "1", "source": "shop", "type": "seen"}
    data = {"basket": {"items": [{"article_name": "Tiles"}]}}
    Api(firm).post("events", event | {"subject": f"deal/{deal.pk}", "data": data})
    drain()

    text = exported(owner_client, person)

    for words in (
        "Birthday 4 May 1980",
        "Contact changed, 1 Mar 2027, 09:00 Name Ina Alt → Ina Neu",
        "Stage Offer Amount €1,200.00",
        "Due date 5 Mar 2027",
        "Roofing: 2 × €80.50",
        "Amount €100.00",
        "Text Dear Ina Neu",
        "Basket › items › article name Tiles",
    ):
        assert words in text
    assert re.findall(r"[{}\[\]_]|&quot;|\b(?:None|null|[Tt]rue|[Ff]alse)\b", text) == []
    assert firm.owner.email not in text


def test_it_is_in_the_companys_language_and_names_no_former_customer(firm, owner_client):
    firm.owner.language = "en"
    firm.owner.save()
    configure(firm.actor, language="de")
    person = firm.contact("Ina Neu")
    deals.update(firm.actor, firm.deal(contact=firm.contact("Bo Anders")), contact=person, amount=5)
    text = exported(owner_client, person)
    assert "Betrag 5,00 €" in text and "Anders" not in text
