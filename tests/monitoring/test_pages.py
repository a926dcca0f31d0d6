from django.db import connection
from django.test.utils import CaptureQueriesContext

from firmspace.companies import tokens
from firmspace.companies.configuration import configure
from firmspace.companies.models import Member, Token, User
from firmspace.events.models import Change
from firmspace.mail.services import mailboxes
from firmspace.people import invitations
from firmspace.people.members import change_role
from firmspace.webhooks.services import sources
from rules.engine.sweep import drain
from rules.models import Job
from tests.rules.inbox.trouble import client_of, dead_letters, held_mails, offers, text_of


def test_only_admins_see_the_overview_and_the_audit_trail(firm, client):
    member = client_of(firm.member("sam"))
    for path in ("/overview/", "/overview/audit/"):
        assert (client.get(path).status_code, member.get(path).status_code) == (302, 403)


def test_the_overview_says_who_must_do_what(firm, outsider, owner_client):
    dead_letters(outsider, "Eve", name="Foreign rule")
    page = text_of(owner_client.get("/overview/"))
    assert "All is well" in page and "Foreign rule" not in page

    incident = dead_letters(firm, "Ada", name="<b>Thanks")
    page = text_of(owner_client.get("/overview/"))
    assert "1 thing needs someone" in page and "Responsible: acme owner" in page
    assert incident.get_absolute_url() in page and "&lt;b&gt;Thanks" in page


def test_all_is_not_well_while_no_external_worker_comes(firm, outsider, clock):
    for each, topic in (firm, "labels"), (outsider, "foreign"):
        each.rule(action="external", params={"topic": topic}, delay="now")
        each.deal(stage=each.offer)
    for minutes, is_missed in (59, False), (2, True):
        clock.advance(minutes=minutes)
        drain()
        duties = str(client_of(firm.owner).get("/overview/").context["duties"])
        assert ("“labels”" in duties, "foreign" in duties) == (is_missed, False)


def test_event_sources_are_audited_as_secrets(firm, owner_client):
    sources.create(firm.actor, name="shop")
    [entry] = owner_client.get("/overview/audit/", {"topic": "secrets"}).context["entries"]
    assert (entry.deed, entry.subject) == ("Added", "Event source · shop")


def test_invitations_and_who_joined_by_them_are_audited(firm, outsider, owner_client):
    invitations.invite(outsider.actor, "eve@other.example", "member")
    revoked, _link = invitations.invite(firm.actor, "bob@acme.example", "member")
    invitations.revoke(firm.actor, revoked)
    accepted, _link = invitations.invite(firm.actor, "ada@acme.example", "admin")
    invitations.accept(accepted, User(email="ada@acme.example", name="Ada"))

    entries = owner_client.get("/overview/audit/", {"topic": "members"}).context["entries"]
    assert [(str(e.person), e.deed, e.subject, e.details) for e in entries] == [
        ("Ada", "Added", "Member · Ada", "Admin"),
        ("acme owner", "Added", "Invitation · ada@acme.example", "Admin"),
        ("acme owner", "Deleted", "Invitation · bob@acme.example", ""),
        ("acme owner", "Added", "Invitation · bob@acme.example", "Member"),
    ]
    assert accepted.digest not in str(list(firm.all(Change).values()))


def test_shares_count_jobs_and_days_are_the_companys(firm, clock, receiver, endpoint):
    clock.set("2027-03-01T00:10")  # still February in UTC
    firm.rule(delay="now", action="webhook", params={"endpoint_id": endpoint.pk})
    receiver.script(503, 503, 200, 400, 200, 200)
    firm.deal(stage=firm.offer)
    for _ in range(3):
        drain()
        clock.advance(minutes=10)
    for _ in range(3):
        firm.deal(stage=firm.offer)
        clock.advance(seconds=30)
        drain()

    shown = client_of(firm.owner).get("/overview/").context
    assert (shown["troubled_share"], shown["healed_share"]) == ("50%", "50%")
    assert [part.count for part in shown["days"][-1].segments] == [3, 0, 0, 0, 1]
    assert [count for _label, count, _length in shown["lateness"]] == [1, 3, 0, 0, 0]


def test_no_query_count_grows(firm, owner_client):
    def queries(*names):
        for name in names:
            dead_letters(firm, name)
        counts = []
        trace = f"/traces/{firm.actor.trace_id}/"
        for path in ("/overview/", "/overview/audit/", trace):
            with CaptureQueriesContext(connection) as made:
                text_of(owner_client.get(path))
            counts.append(len(made))
        return counts

    assert queries("Ada") == queries("Bob", "Cy", "Di")


def test_the_audit_trail(firm, outsider, owner_client, mailbox):
    outsider.rule(name="Foreign rule")
    change_role(firm.actor, firm.all(Member).get(user=firm.member("sam")), "admin")
    mailboxes.update(firm.actor, mailbox, password="never-shown")
    secret = tokens.issue(firm.company, firm.owner, "Shop", ["crm:read"])
    owner_client.post(f"/team/tokens/{firm.all(Token).get().pk}/revoke/")
    [review] = held_mails(firm, "Ada")
    answer = {"act": "reject", "fingerprint": review.fingerprint, "note": "Too early"}
    owner_client.post(f"/inbox/reviews/{review.pk}/answer/", answer)
    firm.edit(firm.rule(), mode="paused")
    offers(firm, "Bob")
    owner_client.post(f"/jobs/{firm.all(Job).filter(status='queued').get().pk}/cancel/")
    configure(firm.actor, operation="stopped")

    def deeds(topic):
        entries = owner_client.get("/overview/audit/", {"topic": topic}).context["entries"]
        assert {entry.person for entry in entries} == {firm.owner}
        return [(entry.deed, entry.details) for entry in entries]

    assert deeds("decisions") == [("Cancelled", ""), ("Rejected", "Too early")]
    assert deeds("members")[0] == ("Changed", "Role: Member → Admin")
    assert [deed for deed, _ in deeds("secrets")] == ["Revoked", "Issued", "Changed", "Added"]
    assert "Paused" in deeds("rules")[0][1] and "Stopped" in deeds("settings")[0][1]
    page = text_of(owner_client.get("/overview/audit/", {"topic": "\0", "page": "9" * 30}))
    assert "secret was replaced" in page and "kept for 90 days" in page
    assert not any(text in page for text in ("never-shown", secret, "Foreign rule"))
