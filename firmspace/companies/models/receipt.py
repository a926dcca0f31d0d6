from django.db import models
from django.utils import timezone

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
