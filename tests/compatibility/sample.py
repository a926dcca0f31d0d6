"""Acme has rows in every table. Muster, which is German, has jobs in every state."""

from unittest.mock import patch

from django.utils import timezone

from firmspace.companies.models import SentForm
from firmspace.crm.services import deals
from firmspace.monitoring import heartbeats
from firmspace.outbound.secrets import reveal
from rules.engine import by_hand
from rules.engine.enqueue import timer_upkeep
from rules.engine.sweep import drain
from rules.models import Job, Sample
from tests.api.client import Api
from tests.billing import issued
from tests.firm import PASSWORD, Firm
from tests.rules.timers.samples import date_rule
from tests.rules.workflows.building import task, wait, workflow
from tests.site.sealed.filling import FilledFirm

EVENT = {"specversion": "1.0", "id": "1", "source": "shop", "type": "paid"}
ROOF = "Dach „Süd“ 🏠"


def fill(network, model):
    """Returns Acme, and what the tests must know: the secrets, and what is still to happen."""
    acme, muster = FilledFirm("acme", network, model), Firm("muster", language="de")
    mail_server, receiver, api = network.mail_server(), network.receiver(), Api(muster)
    network.mailbox(muster, mail_server)
    endpoint = network.endpoint(muster, receiver)
    issued(muster)
    _start_jobs(muster, endpoint, receiver)
    assert api.post("events", EVENT, key="first").status_code == 202
    deals.delete(muster.actor, muster.deal("Its id must not be given out again"))
    heartbeats.start_listening()
    reply = {"status": 200, "body": {"id": 7}}
    acme.all(Sample).create(company=acme.company, key="a request", output=reply, at=timezone.now())
    SentForm.objects.create(page="a page", content="a form that has had no answer")
    return acme, {
        "owner": {"username": acme.owner.email, "password": PASSWORD},
        "tokens": {"acme": acme.api.secret, "muster": api.secret},
        "event": EVENT,
        "mail_password": mail_server.password,
        "webhook_secret": reveal(endpoint.secret),
        "waiting": {
            "tasks": [f"Ablauf: {ROOF}", f"Aufgabe: {ROOF}", f"Termin: {ROOF}"],
            "mails": [f"Mail: {ROOF}"],
            "calls": [f"Aufruf: {ROOF}", "Sofort: Abgewiesen"],
            "held_mails": [f"Freigabe: {ROOF}"],
        },
    }


def _start_jobs(firm, endpoint, receiver):
    def rule(name, **values):
        firm.rule(name=name, message=name + ": {{ deal.title }}", **values)

    hook = {"action": "webhook", "params": {"endpoint_id": endpoint.pk}}
    rule("Aufgabe", conditions=[{"field": "deal.amount", "op": "gte", "value": "1000"}])
    rule("Mail", action="send_email")
    rule("Aufruf", **hook)
    rule("Freigabe", action="send_email", delay="now", mode="review")
    rule("Sofort", stage=firm.negotiation, delay="now", **hook)
    rule("Später", stage=firm.won)
    chase = task("chase", "Ablauf: {{ deal.title }}")
    workflow(firm, wait("won", "deal.won", timeout="1h", otherwise=[chase]), name="Ablauf")

    customer = firm.contact("Beispiel GmbH", email="einkauf@beispiel.example")
    firm.deal(ROOF, firm.offer, contact=customer, amount="12345678.90", close_date="2027-03-02")
    for title, reply in {"Bestätigt": 200, "Unklar": 500, "Falsch": 400, "Abgewiesen": 503}.items():
        receiver.script(reply)
        firm.deal(title, firm.negotiation)
        drain(firm.company)
    firm.deal("Abgebrochen", firm.won)
    by_hand.cancel(firm.actor, firm.all(Job).last(), "Nicht mehr nötig")
    firm.move(firm.deal("Übersprungen", firm.won), firm.lost)
    by_hand.run_now(firm.actor, firm.all(Job).last())
    with patch.object(timer_upkeep, "CHUNK", 1):  # so that it is left with deals still to read
        date_rule(firm, params={"at": "10:00"}, message="Termin: {{ deal.title }}")
