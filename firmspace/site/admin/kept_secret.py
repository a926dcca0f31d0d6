"""Keeps a typed secret while its form is refused. It stays in the session, encrypted.

The page gets only a ticket, which is worth nothing in another session.
"""

import secrets
import time
from contextlib import suppress
from typing import ClassVar

from django import forms
from django.http import HttpRequest
from django.utils.functional import Promise

from firmspace.outbound.errors import CallFailed
from firmspace.outbound.secrets import Sealed, reveal, seal
from firmspace.web.admin import RecordAdminForm

_KEY = "kept_secret"
SECONDS = 3600


class SecretKeepingForm(RecordAdminForm):
    """A field for a secret comes back empty, so a refused form keeps what was rightly typed."""

    # The names of its fields: the secret, the hidden ticket, and the tick for having no secret.
    secret_field: ClassVar[str]
    ticket_field: ClassVar[str]
    removal_field: ClassVar[str]
    is_kept: ClassVar[Promise]
    is_lost: ClassVar[Promise]

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and (secret := self.cleaned_data.get(self.secret_field)):
            ticket = secrets.token_hex(16)
            self.request.session[_KEY] = [ticket, seal(secret), time.time() + SECONDS]
            self.data = {**self.request.POST.dict(), self.ticket_field: ticket}
            self[self.secret_field].help_text = str(self.is_kept)

    def typed_or_kept(self) -> str:
        """For the secret's `clean_` method."""
        typed, ticket = self.cleaned_data[self.secret_field], self.data.get(self.ticket_field)
        if typed or not ticket or self.data.get(self.removal_field):
            return str(typed)
        known, sealed, until = self.request.session.get(_KEY, ["", "", 0])
        if ticket == known and time.time() < until:
            with suppress(CallFailed):  # the key has been replaced
                return reveal(Sealed(sealed))
        raise forms.ValidationError(str(self.is_lost))


def forget(request: HttpRequest) -> None:
    request.session.pop(_KEY, None)
