"""Passwords and signing secrets, encrypted with keys that are kept outside the database."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db import models
from django.utils.translation import gettext as _

from firmspace.keys import stored_keys
from firmspace.outbound.errors import CallFailed, ErrorClass


class Sealed(str):
    """An encrypted secret."""


def keys() -> list[str]:
    """The first encrypts, all decrypt. Read each time, so that rotating needs no restart."""
    return settings.ENCRYPTION_KEYS or stored_keys(settings.ENCRYPTION_KEY_FILE)


def seal(secret: str) -> Sealed:
    if isinstance(secret, Sealed) or not secret:
        return Sealed(secret)
    return Sealed(_cipher().encrypt(secret.encode()).decode())


def reveal(secret: str) -> str:
    if not (secret and isinstance(secret, Sealed)):
        return str(secret)
    try:
        return _cipher().decrypt(secret).decode()
    except InvalidToken:
        message = _(
            "The stored password or secret cannot be read, because its encryption key is missing. "
            "Put the key back, or set a new password or secret."
        )
        raise CallFailed(ErrorClass.PERMISSION, "key_missing", message) from None


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys()])


class SecretField(models.TextField):
    """Takes plain text and holds it `Sealed`. Rows load without the key; only `reveal` needs it."""

    def from_db_value(self, value: str, *context: Any) -> Sealed:
        return Sealed(value)

    def clean(self, value: Any, model_instance: models.Model | None) -> Sealed:
        return seal(super().clean(value, model_instance))

    def get_prep_value(self, value: Any) -> str:
        return "".join(seal(value))  # a plain str, for the database driver


def stored_secrets() -> Iterator[tuple[SecretField, int, str]]:
    """Each with its field and the id of its row, across companies."""
    fields = (field for model in apps.get_models() for field in model._meta.fields)
    for field in (field for field in fields if isinstance(field, SecretField)):
        rows = field.model._base_manager.exclude(**{field.name: ""})
        yield from [(field, pk, secret) for pk, secret in rows.values_list("pk", field.name)]


def encrypt_again() -> Counter[str]:
    """Counts the secrets that are now `encrypted` with the first key, and the `unreadable`."""
    counts = Counter(encrypted=0, unreadable=0)
    for field, pk, old in stored_secrets():
        try:
            new = seal(reveal(old))
        except CallFailed:
            counts["unreadable"] += 1
        else:
            # Unless someone has set another secret meanwhile.
            unchanged = field.model._base_manager.filter(pk=pk, **{field.name: old})
            counts["encrypted"] += unchanged.update(**{field.name: new})
    return counts
