from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from firmspace.crm.importing import run, uploads
from firmspace.crm.importing.records import preview
from firmspace.crm.models import Contact, Deal, Upload
from firmspace.crm.services import deals

FILE = b"Title,Stage,Amount\nRoof,Quote,1\nGate,Quote,<b>lots\nWall,Quote,3\n"


@pytest.fixture
def upload(checked):
    return checked(FILE)


def send(client, upload, step, **changes):
    form = client.get(upload.get_absolute_url()).context["form"]
    values = {field.name: field.value() or "" for field in form}
    client.post(upload.get_absolute_url(), values | changes | {"step": step})


def test_only_what_was_previewed_is_imported(firm, owner_client, upload):
    assert "&lt;b&gt;lots" in owner_client.get(upload.get_absolute_url()).text
    send(owner_client, upload, "import", stage_0=firm.offer.pk)
    uploads.resume_uploads(None)
    assert not firm.all(Deal)

    send(owner_client, upload, "import")
    uploads.resume_uploads(None)
    assert [deal.stage for deal in firm.all(Deal)] == [firm.offer] * 2
    assert not uploads.file_of(upload).exists()
    rejected = owner_client.get(f"/import/{upload.pk}/rejected/").getvalue().decode()
    assert rejected.splitlines()[1].endswith('"Gate","Quote","<b>lots"')


@pytest.fixture
def checked(firm, owner_client, monkeypatch):
    """Gives an upload that is ready. The test itself does the work of the background thread."""

    def checked(content):
        monkeypatch.setattr(uploads, "start_work", lambda company_id: None)
        owner_client.post("/import/", {"file": SimpleUploadedFile("sample.csv", content)})
        uploads.resume_uploads(None)
        return firm.all(Upload).last()

    return checked


def test_the_preview_shows_the_first_records_and_says_so(firm, owner_client, checked, monkeypatch):
    monkeypatch.setitem(preview.MOST_SHOWN, preview.NEW, 1)
    firm.contact("Ada Old", first_name="Ada", last_name="Old", email="ada@example.org")
    text = "Email;First name;Last name\nada@example.org;Ada;New\n;<b>Bö;Sample\n;Cy;Sample\n"
    page = owner_client.get(checked(text.encode("cp1252")).get_absolute_url()).text
    assert "<del>Ada Old</del> → <ins>Ada New</ins>" in page
    assert "&lt;b&gt;Bö Sample" in page and "Cy Sample" not in page
    assert "These are the first 1 of 2." in page
    assert "was read as Windows-1252" in page


def test_leaving_a_column_out_answers_the_question_about_it(firm, owner_client, checked):
    upload = checked(b"Email,Consent\nada@example.org,maybe\n")
    for step, answer in ("import", {}), ("check", {"column_2": ""}):
        assert "who may get e-mail" in owner_client.get(upload.get_absolute_url()).text
        send(owner_client, upload, step, **answer)
        uploads.resume_uploads(None)
    assert not firm.all(Contact)
    send(owner_client, upload, "import")
    uploads.resume_uploads(None)
    assert firm.all(Contact).count() == 1


def test_an_interrupted_import_goes_on_with_true_counts(firm, owner_client, upload, monkeypatch):
    def die_at_the_wall(write):
        if write.record.title == "Wall":
            raise SystemExit

    monkeypatch.setattr(run, "CHUNK", 1)
    send(owner_client, upload, "import")
    with monkeypatch.context() as patch, suppress(SystemExit):
        patch.setattr(deals, "check", die_at_the_wall)
        uploads.resume_uploads(None)
    assert firm.all(Deal).count() == 1

    uploads.resume_uploads(None)
    report = firm.all(Upload).get(state="done").report
    assert (report["created"], report["unchanged"], report["rejected"]) == (2, 0, 1)
    assert [deal.title for deal in firm.all(Deal)] == ["Roof", "Wall"]


def test_old_uploads_are_removed_with_their_files(firm, clock, upload):
    clock.advance(days=8)
    uploads.discard_old_uploads(None)
    assert not firm.all(Upload)
    assert not list(run.folder().glob(f"{upload.key}*"))


def test_only_the_companys_admins_get_in(firm, outsider, client, upload):
    firm.deal("Secret")
    paths = [f"/import/{upload.pk}/", f"/import/{upload.pk}/rejected/"]
    client.force_login(outsider.owner)
    assert {client.get(path).status_code for path in paths} == {404}
    assert "Secret" not in client.get("/import/export/deals/").text
    client.force_login(firm.member("sales"))
    paths += ["/import/", "/import/export/deals/"]
    assert {client.get(path).status_code for path in paths} == {403}
