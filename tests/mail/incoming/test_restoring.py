import time

from firmspace.backups.restoring import restore
from firmspace.backups.schema import Schema
from firmspace.backups.writing import back_up
from firmspace.companies.configuration import configure
from firmspace.mail.incoming.sync import sync
from rules.engine.sweep import drain
from tests.mail.incoming.samples import CUSTOMER, mail


def test_mail_that_is_read_again_is_not_answered_again(firm, inbox, smtp, tmp_path, settings):
    def read_and_answer():
        inbox.refresh_from_db()
        sync(inbox)
        drain()

    settings.DATA_DIR, file = tmp_path, tmp_path / "backup.zip"
    firm.contact(email=CUSTOMER)
    firm.rule(trigger="message.received", action="send_email", delay="now", message="Thank you")
    back_up(Schema.of_database(), file)
    inbox.account.deliver(mail("Before the restore"), at=time.time())
    read_and_answer()

    restore(file, replace=True)
    configure(firm.actor, operation="normal")
    read_and_answer()
    assert (firm.jobs(), len(smtp.received)) == (["unknown"], 1)

    inbox.account.deliver(mail("After the restore"), at=time.time() + 5)
    read_and_answer()
    assert (firm.jobs(), len(smtp.received)) == (["unknown", "succeeded"], 2)
