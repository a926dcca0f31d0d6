from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest
from django.urls import reverse
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode

from firmspace.companies.models import User
from firmspace.core.text import storable


def set_password_link(user: User) -> str:
    """Works once, with or without a present password, until `PASSWORD_RESET_TIMEOUT`."""
    parts = [urlsafe_base64_encode(force_bytes(user.pk)), default_token_generator.make_token(user)]
    return settings.PUBLIC_URL + reverse("password_reset_confirm", args=parts)


def attempted_address(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name under which failed logins are counted, however it was spelt."""
    given = credentials or request.POST
    return storable(given.get("username") or given.get("email") or "").strip().lower()
