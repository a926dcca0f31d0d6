import subprocess
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from firmspace.billing.models import Document
from firmspace.billing.services import documents
from firmspace.companies.models import Role
from firmspace.crm.importing import uploads
from firmspace.crm.models import Contact, Note
from firmspace.crm.services import contacts, notes
from firmspace.mail.models import Message
from firmspace.privacy.erasing import erase
from firmspace.privacy.models import Erasure
from rules.engine.results import calls
from rules.engine.sweep import sweep
from rules.models import Attempt, Job, Review, Rule
from rules.simulation.backtest import backtest
from tests.api.client import Api
from tests.billing import draft
from tests.rules.timers.samples import follower
from tests.servers.programs import find_program

VALUES = ["Quandtberg", "Altvater", "zq@example.org", "old-zq@", "5550123", "Ulmenweg", "allergic"]


def found():
    """Which of the values a dump holds, or on SQLite the files themselves."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        file = Path(database["NAME"])
        dump = "".join(connection.connection.iterdump()).encode()
        # Closing a file in this process would release SQLite's locks on it.
        dump += subprocess.check_output(["cat", *file.parent.glob(f"{file.name}*")])
    else:
        program = find_program("pg_dump", *Path("/usr/lib/postgresql").glob("*/bin"))
        where = ["-h", "127.0.0.1", "-p", str(database["PORT"]), "-U", "firmspace"]
        dump = subprocess.check_output([program, *where, database["NAME"]])
    return [value for value in VALUES if value.encode() in dump]


@pytest.fixture
def person(firm, outsider, mailbox):
    text = "{{ customer.name }}, {{ customer.email }}, {{ customer.phone }}"
    for action in ("create_task", "add_note", "notify", "send_email"):
        firm.rule(action=action, delay="now", message=text)
    firm.rule(action="set_variable", delay="now", message=text, params={"name": "last"})
    firm.rule(action="send_email", delay="now", message=text, mode="review")
    firm.rule(message=text)
    person = firm.contact("Zoë Altvater", email="old-zq@example.org", phone="030 5550123")
    now = {"name": "Zoë Quandtberg", "email": "zq@example.org", "address": "Ulmenweg 4\nBonn"}
    person = contacts.update(firm.actor, person, **now)
    deal = firm.deal("Roof for Quandtberg", firm.offer, contact=person, owner=firm.owner)
    notes.create(firm.actor, body="Is allergic to cats", contact=person)
    draft(firm, contact=person, deal=deal, kind="quote")
    other = firm.contact("Zoë Other")
    notes.create(firm.actor, body="Zoë was sent by zoë Altvater", contact=other)
    outsider.contact("Zoë Outside")
    sweep()
    assert firm.all(Message)
    return person


def the_other_note(firm):
    """It is another contact's, and so loses the name only if someone says so."""
    return [f"note:{firm.all(Note).get(body__startswith='Zoë was sent').pk}"]


@pytest.mark.parametrize("deleted_before", [False, True])
@pytest.mark.each_database
def test_nothing_is_left_in_the_database(firm, person, owner_client, deleted_before):
    if deleted_before:
        contacts.delete(firm.actor, person)
    assert found() == VALUES

    path = f"/contacts/{person.pk}/erase/"
    [mention] = owner_client.get(path).context["mentions"]
    assert owner_client.post(path, {"also": mention.holder.key}).status_code == 302

    sweep()
    assert found() == []
    assert set(firm.jobs()) == {"succeeded", "cancelled"}
    assert firm.all(Review).get().status == "void"
    assert firm.all(Erasure).get().user == firm.owner
    assert firm.all(Contact).get().notes.get().body == "Zoë was sent by […]"
    pages = ["/journal/", "/deals/", "/tasks/", firm.all(Review).get().get_absolute_url()]
    pages += [f"/jobs/{job.pk}/" for job in firm.all(Job)]
    pages += [f"/documents/{firm.all(Document).get().pk}/{part}" for part in ("", "pdf/")]
    assert {owner_client.get(page).status_code for page in pages} == {200}
    for rule in firm.all(Rule):
        assert "Quandtberg" not in repr(backtest(rule))


@pytest.mark.each_database
def test_what_another_system_has_reported_is_gone_too(firm, person):
    api, external = Api(firm), {"action": "external", "params": {"topic": "t"}}
    first = firm.rule(trigger="custom.seen", delay="now", message="Seen")
    follower(firm, first, **external)
    firm.rule(trigger="custom.seen", delay="now", message="Seen", mode="review", **external)
    event = {"specversion": "1.0", "source": "shop", "type": "seen"}
    theirs = {"id": "1", "subject": f"deal/{person.deals.get().pk}", "data": {"is": "allergic"}}
    other = {"id": "2", "data": {"zq@example.org": 3, "status": "Zoë Quandtberg has left"}}
    for values in theirs, other:
        assert api.post("events", event | values).status_code == 202
    handed = api.post("work/claim", {"topic": "t", "limit": 9}).json()["items"]
    assert "allergic" in str(handed)
    for work in handed:
        api.post(f"work/{work['job_id']}/complete", {"token": work["token"]})

    erase(firm.actor, person.pk, the_other_note(firm))

    assert found() == []


@pytest.mark.each_database
def test_uploaded_files_and_their_previews_go_too(firm, outsider, person):
    text = b"Name,Email\nQuandtberg,zq@example.org\nQuandtberg,zq@example.org\n"
    ours = uploads.receive(firm.actor, SimpleUploadedFile("a.csv", text))
    theirs = uploads.receive(outsider.actor, SimpleUploadedFile("b.csv", b"Name\nOutside\n"))
    uploads.resume_uploads(None)
    files = [uploads.file_of(ours), uploads.rejected_rows_of(ours)]
    assert all(b"zq@" in file.read_bytes() for file in files)
    erase(firm.actor, person.pk, the_other_note(firm))
    assert found() == []
    assert [file.exists() for file in (*files, uploads.file_of(theirs))] == [False, False, True]


def test_an_issued_invoice_is_kept_whole(firm, person, owner_client):
    invoice = documents.send(firm.actor, draft(firm, contact=person))
    sweep()
    kept = firm.all(Document).filter(pk=invoice.pk).values("customer_name", "letterhead", "lines")
    before = kept.get()
    assert invoice.number in owner_client.get(f"/contacts/{person.pk}/erase/").text
    erase(firm.actor, person.pk)
    assert kept.get() == before
    assert "Ulmenweg" in str(before)


@pytest.mark.each_database
def test_a_call_delays_the_erasure_and_its_late_answer_stores_nothing(firm, person):
    call = firm.all(Attempt).select_related("job").get(sent_at__isnull=False)
    job, path = firm.all(Job).filter(pk=call.job_id), f"contacts/{person.pk}/erase"
    path += f"?also={the_other_note(firm)[0]}"
    job.update(status="running")
    assert Api(firm).post(path).status_code == 409
    job.update(status="unknown")
    firm.all(Attempt).filter(pk=call.pk).update(outcome="unknown")
    call.job.token = "lost"
    assert Api(firm).post(path).status_code == 200
    calls.success([call])
    assert found() == []


def test_admins_export_the_person_and_nobody_else(firm, outsider, person):
    path = f"contacts/{person.pk}"
    text = Api(firm).get(f"{path}/export").text
    assert [value for value in VALUES if value in text] == VALUES
    assert "Zoë Other" not in text
    assert "Outside" not in text
    member = Api(firm, firm.member("sam", Role.MEMBER))
    for api, status in ((member, 403), (Api(outsider), 404)):
        assert api.get(f"{path}/export").status_code == status
        assert api.post(f"{path}/erase").status_code == status
