"""Why a job ended is told, in the reader's language."""

import re

import pytest
from django.utils import translation

from firmspace.mail.models import Message
from firmspace.web import retelling
from firmspace.web.retelling import retold
from rules.approvals import answering
from rules.authoring.service import rules
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Job
from tests.admin.pages import act
from tests.billing import issued
from tests.firm import Firm

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize(
    ("end", "reason"),
    [
        (lambda firm, job: by_hand.cancel(firm.actor, job), "acme owner cancelled the job."),
        (lambda firm, job: firm.edit(job.rule, mode="off"), "The rule was switched off before"),
        (lambda firm, job: rules.delete(firm.actor, job.rule), "The rule was deleted before"),
        (
            lambda firm, job: answering.reject(
                firm.actor, dict(job.reviews.values_list("pk", "fingerprint"))
            ),
            "acme owner rejected the proposal.",
        ),
    ],
)
def test_a_cancelled_job_gives_its_reason(firm, owner_client, end, reason):
    firm.rule(delay="now", mode="review")
    deal, job = firm.deal(stage=firm.offer), firm.all(Job).get()

    end(firm, job)

    for path in (f"/jobs/{job.pk}/", deal.get_absolute_url(), f"/admin/rules/job/{job.pk}/change/"):
        assert reason in owner_client.get(path).text, path


def test_an_english_reader_in_a_german_company_reads_english(transactional_db, client, clock):
    firm = Firm("acme", language="de")
    firm.owner.name = "Dr. Muster"
    firm.owner.save()
    firm.rule(message="Angebot prüfen. Die Regel ist neu.")
    stays, leaves = (firm.deal(title, firm.offer) for title in ("Dach", "Wand"))
    firm.move(leaves, firm.lead)
    clock.advance(hours=1)
    drain()
    firm.owner.language = "en"
    firm.owner.save()
    client.force_login(firm.owner)
    done = "Created the task “Angebot prüfen. Die Regel ist neu.” for Dr. Muster."

    assert "The deal has left" in client.get(leaves.get_absolute_url()).text
    job = firm.all(Job).get(status="succeeded")
    trace = f"/traces/{job.event.trace_id}/"
    for path in ("/journal/?q=created", stays.get_absolute_url(), f"/jobs/{job.pk}/", trace):
        assert done in client.get(path).text, path
    assert "1 Mar 2027, 10:00" in client.get("/admin/rules/job/").text


def test_notifications_and_remarks_on_mail_are_in_the_readers_language(firm, owner_client):
    firm.rule(name="Call", delay="now", mode="review")
    firm.rule(name="Note", delay="now", action="add_note", params={"on": "contact"})
    firm.rule(name="Own words", delay="now", action="notify", message="The deal has been deleted.")
    firm.deal(stage=firm.offer)
    contact, remark = firm.contact(), "This e-mail is malformed, and is shown as it came."
    Message.across_companies.create(
        company=firm.company, kind=Message.Kind.RECEIVED, contact=contact, note=remark
    )
    firm.owner.language = "de"
    firm.owner.save()

    page = owner_client.get("/notifications/").text
    assert "„Note“ braucht Sie: Es gibt keinen Kunden für die Notiz." in page
    assert "Die Regel verlangt eine Freigabe." in page and "waits for" not in page
    assert "The deal has been deleted." in page
    failed = firm.all(Job).get(status="failed")
    assert "There is no customer" not in owner_client.get(f"/jobs/{failed.pk}/").text
    with translation.override("de"):
        assert translation.gettext(remark) in owner_client.get(contact.get_absolute_url()).text


def test_days_and_amounts_are_written_as_the_reader_writes_them(clock, firm, owner_client):
    deal = firm.deal(amount=1500, close_date="2027-05-03")
    invoice = issued(firm)
    firm.rule(trigger="deal.idle", trigger_params={"days": 10})
    firm.owner.language = "de"
    firm.owner.save()

    page = owner_client.get(deal.get_absolute_url()).text
    assert all(text in page for text in ("1.500,00\xa0€", "03.05.2027", "01.03.2027, 09:00"))
    assert "11.03.2027" in owner_client.get(f"/deals/{deal.pk}/why-not/").text
    for path in (
        *("/deals/", "/documents/", "/admin/crm/deal/", invoice.get_absolute_url()),
        f"/contacts/{invoice.contact_id}/delete/",
    ):
        page = owner_client.get(path).text
        assert ",00\xa0€" in page and not re.search(r"€\d|Mar 2027", page), path


def test_why_an_invitation_was_not_mailed_is_in_the_readers_language(firm, owner_client):
    firm.owner.language = "de"
    firm.owner.save()
    page = owner_client.post("/team/", {"email": "new@acme.example", "role": "member"})
    assert "Diese Installation sendet keine E-Mails." in page.text


def test_a_job_that_has_ended_has_no_next_attempt(firm, owner_client):
    firm.rule()
    firm.deal(stage=firm.offer)
    job = firm.all(Job).get()
    path = f"/admin/rules/job/{job.pk}/change/"

    assert "field-run_at" in owner_client.get(path).text
    by_hand.cancel(firm.actor, job)
    assert "field-run_at" not in owner_client.get(path).text


@pytest.mark.parametrize("text", ["Done", "Angebot", "Bitte rufen Sie an.", "", "x. " * 150])
@pytest.mark.parametrize("language", ["en", "de"])
def test_other_text_stays_as_it_is(text, language):
    with translation.override(language):
        assert retold(text) == text


def test_a_reason_within_a_reason_and_several_sentences_are_retold():
    def words():
        _ = translation.gettext
        gone = _("%(name)s has no e-mail address.") % {"name": "Sam"}
        inner = _("It would fail: %(reason)s") % {"reason": gone}
        return f"{_('The deal has been deleted.')} {inner}"

    english = words()
    with translation.override("de"):
        german = words()
        assert retold(english) == german != english
    assert retold(german) == english


@pytest.mark.parametrize("language", ["en", "de"])
def test_every_sentence_of_the_catalogue_finds_its_counterpart(language):
    def filled(message):
        return re.sub(r"%\((\w+)\)[sd]|\{(\w+)\}", lambda name: f"<{name[1] or name[2]}>", message)

    meanings = {}
    for english, german in retelling._catalogue():
        source, target = (english, german) if language == "de" else (german, english)
        if re.fullmatch(r"[A-ZÄÖÜ%{“„][^<\n]{20,300}\.", source):
            meanings.setdefault(filled(source), set()).add(filled(target))

    with translation.override(language):
        assert len(meanings) > 500
        assert [text for text, right in meanings.items() if retold(text) not in right] == []


@pytest.mark.parametrize(("action", "status"), [("cancel", "cancelled"), ("run_now", "succeeded")])
def test_the_admin_asks_before_it_ends_all_jobs(firm, owner_client, action, status):
    firm.rule()
    firm.deals(2, firm.offer)

    assert (
        "2 jobs are selected" in act(owner_client, action, firm.all(Job)[:1], select_across=1).text
    )
    assert firm.jobs() == ["queued"] * 2
    act(owner_client, action, firm.all(Job)[:1], select_across=1, post="yes")
    assert firm.jobs() == [status] * 2
