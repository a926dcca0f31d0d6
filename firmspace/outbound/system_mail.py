"""The installation's own mail, through the server that its operator chose and so trusts."""

import logging
import smtplib
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.message import sanitize_address
from django.utils.translation import gettext as _
from email_validator import validate_email

from firmspace.core.text import one_line
from firmspace.outbound import mail_headers, smtp_login
from firmspace.outbound.errors import CallFailed
from firmspace.outbound.sockets import require_outbound, tls_context

logger = logging.getLogger(__name__)


class NotConfirmed(Exception):
    """The mail server has not confirmed the mail. The message is for people."""


class NotSent(NotConfirmed):
    """The mail at fault surely did not go out, and may if it is tried later."""


class Unreachable(NotSent):
    """No mail went out, because the server could not be reached or refused the login."""


class _SystemMail(EmailMessage):
    def message(self) -> Any:
        """Django's encoded words can be too long, and it lets a value pass for one."""
        mail = super().message()
        name, address = parseaddr(self.from_email)
        if "=?" not in name:  # or the operator has encoded it already
            address = sanitize_address(address, "utf-8")
            mail.replace_header("From", mail_headers.mailbox("From", name, address))
        mail.replace_header("Subject", mail_headers.text("Subject", str(self.subject)))
        return mail


def available() -> bool:
    return bool(settings.EMAIL_HOST and settings.OUTBOUND)


def send(recipients: Sequence[str], subject: str, body: str) -> None:
    """Send each recipient a mail of their own. The server is called even if there is none."""
    if not available():
        raise NotConfirmed(_("This installation sends no e-mail."))
    try:
        require_outbound()
    except CallFailed as failure:
        raise Unreachable(failure.message) from failure
    server, is_open = get_connection(password=""), False  # without one, Django does not log in
    try:
        server.ssl_context = tls_context(settings.CA_BUNDLE)
        server.open()
        _log_in(getattr(server, "connection", None))
        is_open = True
        for recipient in recipients:
            # Django's own encoding would send straße.example to strasse.example.
            address = validate_email(
                recipient, check_deliverability=False, allow_smtputf8=False, test_environment=True
            )
            _SystemMail(
                one_line(subject, 200),
                body,
                to=[address.ascii_email or recipient],
                headers={"Auto-Submitted": "auto-generated"},
                connection=server,
            ).send()
    except (OSError, ValueError, CallFailed) as error:
        # Only the kind: a server's refusal may quote the mail, and with it a secret link.
        logger.error("System mail failed: %s", type(error).__name__)
        kind = (NotSent if _is_deferral(error) else NotConfirmed) if is_open else Unreachable
        raise kind(_("The mail server did not confirm the e-mail.")) from error
    finally:
        with suppress(OSError):  # what was confirmed stays sent
            server.close()


def _log_in(session: smtplib.SMTP | None) -> None:
    username, password = settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD
    if not (session and username and password):
        return
    session.ehlo_or_helo_if_needed()
    if (reply := smtp_login.by_password(session, username, password)) is None:
        session.login(username, password)  # it also knows CRAM-MD5
    elif reply[0] != 235:
        raise smtplib.SMTPAuthenticationError(*reply)


def _is_deferral(error: Exception) -> bool:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(400 <= code < 500 for code, _reply in error.recipients.values())
    return isinstance(error, smtplib.SMTPResponseException) and 400 <= error.smtp_code < 500
