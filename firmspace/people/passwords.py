from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db.models import Q
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from firmspace.companies.models import User
from firmspace.core.text import storable
from firmspace.outbound import system_mail

_PAUSE = timedelta(minutes=5)  # so that nobody can use the form to flood a mailbox


def set_password_link(user: User) -> str:
    """Works once, with or without a present password, until `PASSWORD_RESET_TIMEOUT`."""
    parts = [urlsafe_base64_encode(force_bytes(user.pk)), default_token_generator.make_token(user)]
    return settings.PUBLIC_URL + reverse("password_reset_confirm", args=parts)


def attempted_address(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name under which failed logins are counted, however it was spelt."""
    given = credentials or request.POST
    return storable(given.get("username") or given.get("email") or "").strip().lower()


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
