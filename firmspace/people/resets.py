"""Mailing the link with which a forgotten password is replaced."""

from datetime import timedelta

from django.db.models import Q
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import User
from firmspace.outbound import system_mail
from firmspace.people.passwords import set_password_link

_PAUSE = timedelta(minutes=5)  # so that nobody can use the form to flood a mailbox


def mail_link(email: str) -> None:
    """Calls the mail server for any address, so that an outage does not tell who has an account."""
    now = timezone.now()
    account = User.objects.filter(email=email.lower(), is_active=True)
    rested = Q(reset_mailed_at=None) | Q(reset_mailed_at__lte=now - _PAUSE)
    if not account.filter(rested).update(reset_mailed_at=now):
        system_mail.send([], "", "")
        return
    user = account.get()
    body = render_to_string("people/password_reset.txt", {"link": set_password_link(user)})
    try:
        system_mail.send([user.email], _("Set a new password for Firmspace"), body)
    except system_mail.NotConfirmed:
        account.update(reset_mailed_at=None)
        raise
