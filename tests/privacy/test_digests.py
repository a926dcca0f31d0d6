from firmspace.crm.models import Notification
from firmspace.privacy.erasing import erase
from rules.engine.sweep import drain
from tests.privacy.test_erasing import found
from tests.rules.timetables.samples import digest


def test_a_digest_loses_their_lines_and_keeps_the_others(
    transactional_db, firm, clock, mailbox, mail_server
):
    person = firm.contact("Zora Quandtberg", last_name="Quandtberg")
    firm.deal("Roof for Quandtberg", contact=person)
    other = firm.deal("Cellar", contact=firm.contact("Kim"))
    digest(firm)
    digest(firm, {"over": "contacts"}, action="create_task")
    digest(firm, action="send_email", params={"to": "owner"})
    digest(firm, mode="review")
    clock.set("2027-03-08 08:00")
    drain()
    assert found() and len(mail_server.received) == 1

    erasure = erase(firm.actor, person.pk)

    assert not found() and not erasure.left
    theirs, kept = firm.all(Notification).exclude(job_id=None).get().body.splitlines()
    assert theirs == "• […]"
    assert kept.startswith("• Cellar · Kim") and kept.endswith(other.get_absolute_url())
