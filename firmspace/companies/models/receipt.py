"""What was answered to a request, so that a repeat of it does nothing."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from firmspace.core.scoping import CompanyOwned


class Receipt(CompanyOwned):
    """The reply to a POST that had an `Idempotency-Key`. Commits with what the POST wrote."""

    key_digest = models.CharField(max_length=64)
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    sealed_reply = models.BinaryField(default=b"")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["company", "key_digest"], name="one_receipt_per_key")
        ]
        indexes = [models.Index(fields=["company", "created_at"], name="old_receipts")]


class SentForm(models.Model):
    """A page's form that is being carried out, or has been. Its sender may be in no company."""

    page = models.CharField(max_length=64, db_index=True)
    content = models.CharField(max_length=64, unique=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)  # sent, and then answered
    sealed_answer = models.BinaryField(default=b"")


def seal_for(key: str) -> Fernet:
    """An answer may hold a secret. Opening it takes the client's key and the installation's."""
    return Fernet(urlsafe_b64encode(salted_hmac("receipt.reply", key, algorithm="sha256").digest()))
