import pytest
from django.utils.html import escape

from firmspace.billing.services import documents
from firmspace.companies.models import Role
from firmspace.crm.models import Deal, Notification
from firmspace.outbound.errors import ErrorClass
from rules.engine.sweep import drain
from rules.inbox import incidents
from rules.inbox.advice import advice_for
from rules.models import Attempt, Incident, Intervention, Job
from tests.billing import draft
from tests.rules.inbox.trouble import (
    at_once,
    client_of,
    dead_letters,
    decision_on,
    mail_rule,
    offers,
    text_of,
)
from tests.servers.scripted import DROP


def test_many_failures_are_one_item_with_a_step(firm, owner_client):
    incident = dead_letters(firm, "Ada", "Bo", "Cy")
    inbox = text_of(owner_client.get("/inbox/"))
    assert inbox.count("/inbox/incidents/") == 1 and "3 jobs" in inbox
    page = text_of(owner_client.get(incident.get_absolute_url()))
    assert "Connect a mailbox, or choose another one in the rule." in page
    assert f"/admin/rules/rule/{incident.rule_id}/change/" in page
    assert page.count("Attempt 1") == page.count('href="/contacts/') - 1 == 3


@pytest.mark.parametrize("error_class", ErrorClass.values)
def test_every_class_has_a_step(firm, error_class):
    incident = Incident(pk=1, company=firm.company, error_class=error_class, code="new")
    assert advice_for(incident).step


def test_urgent_comes_first_and_then_the_oldest(firm, owner_client):
    for name in ("Old", "New", "Pressing"):
        dead_letters(firm, name, name=name, urgent=name == "Pressing")
    listed = owner_client.get("/inbox/").context["incidents"]
    assert [incident.rule.name for incident in listed] == ["Pressing", "Old", "New"]


def test_a_retry_is_checked_again_and_the_incident_keeps_the_story(
    firm, owner_client, network, mail_server, monkeypatch
):
    monkeypatch.setattr(incidents, "CHUNK", 2)
    incident = dead_letters(firm, "Ada", "Bo", "Cy")
    network.mailbox(firm, mail_server)
    firm.move(firm.all(Deal).last(), firm.won)
    assert "3 jobs are checked and tried again." in decision_on(owner_client, incident)("retry")
    drain()
    assert sorted(mail_server.recipients()) == ["ada@customer.example", "bo@customer.example"]
    assert "Nothing needs you" in text_of(owner_client.get("/inbox/"))
    assert incident.get_absolute_url() in text_of(owner_client.get("/inbox/closed/"))
    page = text_of(owner_client.get(incident.get_absolute_url()))
    assert page.count("Tried again") == page.count("Attempt 2") == 3


def test_all_means_those_that_were_there(firm, owner_client):
    decide = decision_on(owner_client, dead_letters(firm, "Ada", "Bo"))
    offers(firm, "Late")
    decide("discard")
    assert firm.jobs() == ["cancelled", "cancelled", "failed"]


def test_marking_as_done_needs_evidence_and_shows_on_the_job(firm, owner_client):
    incident = dead_letters(firm, "Ada", "Bo")
    decide, job = decision_on(owner_client, incident), firm.all(Job).first()
    assert "Say how you know" in decide("mark_done", job, evidence=" ")
    decide("mark_done", job, evidence="Phoned <her>")
    assert firm.jobs() == ["succeeded", "failed"]
    page = text_of(owner_client.get(f"/jobs/{job.pk}/"))
    assert "Phoned &lt;her&gt; · acme owner" in page and incident.get_absolute_url() in page


@pytest.fixture
def unknown(firm, mailbox, mail_server):
    mail_server.script(DROP)
    mail_rule(firm)
    offers(firm, "Ada")
    return firm.all(Job).get()


def test_an_unknown_outcome_is_sent_again_only_alone_and_confirmed(
    unknown, owner_client, mail_server
):
    page = text_of(owner_client.get(unknown.incident.get_absolute_url()))
    assert escape(mail_server.received[0]["Message-ID"]) in page
    assert "ada@customer.example" in page and "Where to look" in page
    decide = decision_on(owner_client, unknown.incident)
    assert "Nothing was changed" in decide("retry", not_arrived="on")
    assert "Nothing was changed" in decide("retry", unknown)
    assert "Confirm that it did not arrive" in decide("resend", unknown)
    assert "Confirm that it did not arrive" in decide("resend", not_arrived="on")
    drain()
    assert len(mail_server.received) == 1
    decide("resend", unknown, not_arrived="on")
    drain()
    assert len(mail_server.received) == 2


def test_an_unconfirmed_invoice_is_looked_for_at_the_mail_server(
    firm, mailbox, mail_server, owner_client
):
    mail_server.script(DROP)
    documents.send(firm.actor, draft(firm))
    drain()
    page = text_of(owner_client.get(firm.all(Incident).get().get_absolute_url()))
    assert "Search your mail server" in page
    assert (
        "When an e-mail is asked for" in owner_client.get(f"/jobs/{firm.all(Job).get().pk}/").text
    )


def test_a_confirmation_does_not_cover_a_later_try(firm, unknown, owner_client, mail_server):
    mail_server.script(DROP, DROP)
    offers(firm, "Bo")  # keeps the incident open
    decide = decision_on(owner_client, unknown.incident)
    for _ in range(2):
        decide("resend", unknown, not_arrived="on")
        drain()
    assert mail_server.recipients().count("ada@customer.example") == 2


@pytest.mark.each_database
def test_two_people_at_once_retry_once(firm, network, mail_server):
    incident = dead_letters(firm, "Ada", "Bo")
    network.mailbox(firm, mail_server)
    people = firm.owner, firm.member("second", Role.ADMIN)
    first, second = (decision_on(client_of(user), incident) for user in people)
    pages = at_once(lambda: first("retry"), lambda: second("retry"))
    drain()
    assert sorted("Nothing was changed" in page for page in pages) == [False, True]
    assert len(mail_server.received) == firm.all(Intervention).count() == 2


def test_a_whole_incident_is_handed_over(firm, owner_client):
    incident, colleague = dead_letters(firm, "Ada", "Bo"), firm.member("sam")
    decide = decision_on(owner_client, incident)
    assert "sam now has this incident." in decide("reassign", owner=colleague.pk)
    assert "Nothing was changed" in decide("reassign", owner=colleague.pk)
    incident = firm.all(Incident).get()
    assert (incident.owner, incident.assigned_by) == (colleague, firm.owner)
    assert firm.all(Notification).get(user=colleague).link == incident.get_absolute_url()
    assert [i.note for i in firm.all(Intervention)] == ["sam", "sam"]


def test_some_jobs_are_handed_over_and_new_failures_stay_behind(firm, owner_client):
    incident, colleague = dead_letters(firm, "Ada", "Bo"), firm.member("sam")
    decision_on(owner_client, incident)("reassign", firm.all(Job).first(), owner=colleague.pk)
    offers(firm, "Cy")
    assert [job.incident.owner for job in firm.all(Job)] == [colleague, firm.owner, firm.owner]
    assert firm.all(Incident).filter(closed_at=None).count() == 2


def test_bad_decisions_change_nothing(firm, outsider, owner_client):
    dead_letters(outsider, "Secret")
    decide = decision_on(owner_client, dead_letters(firm, "Ada"))
    for act, fields in [
        ("explode", {}),
        ("discard", {"scope": "selected"}),
        ("discard", {"scope": "selected", "job": outsider.all(Job).get().pk}),
        ("discard", {"scope": "selected", "job": ["9" * 30, "\0"]}),
        ("discard", {"seen": "\0"}),
        ("discard", {"seen": "9999-12-31T23:59:59-12:00"}),
        ("mark_done", {"evidence": "\0"}),
        ("mark_done", {"evidence": "x" * 2001}),
        ("reassign", {}),
        ("reassign", {"owner": outsider.owner.pk}),
        ("reassign", {"owner": "9" * 30}),
    ]:
        page = decide(act, **fields)
        assert "banner error" in page or "Nothing was changed" in page, (act, fields)
    assert firm.jobs() == outsider.jobs() == ["failed"]
    assert not Intervention.across_companies.exists() and firm.all(Attempt).count() == 1
