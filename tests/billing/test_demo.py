from firmspace.billing.services import documents
from firmspace.demo import views
from firmspace.demo.catcher import Catcher
from rules.engine.sweep import drain
from tests.billing import draft, now


def test_the_demo_sends_a_document_and_offers_its_pdf(firm, owner_client, settings, monkeypatch):
    settings.ROOT_URLCONF = "firmspace.demo.urls"
    settings.ALLOWED_TARGETS = []  # restored after the catcher has added itself
    monkeypatch.setattr(views, "catcher", catcher := Catcher())
    with catcher.as_mailbox_of(firm.company):
        invoice = documents.send(firm.actor, draft(firm))
        drain()

    assert now(invoice).status == "sent"
    page = owner_client.get("/demo/mail/").text
    assert "Please find our invoice INV-0001" in page and 'href="/demo/mail/files/1/"' in page
    file = owner_client.get("/demo/mail/files/1/")
    assert (file["Content-Type"], file.getvalue()[:4]) == ("application/pdf", b"%PDF")
    assert owner_client.get("/demo/mail/files/2/").status_code == 404
