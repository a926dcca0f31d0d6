from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.columns import WithoutCompanyIndex

LINES_KEPT = 200
MESSAGE_LENGTH = 300


class Line(WithoutCompanyIndex):
    """How one job ended. Rule, job and deal are plain ids, so the line outlives them."""

    class Status(models.TextChoices):
        OK = "ok", _("Done")
        SKIPPED = "skipped", _("Skipped")
        ERROR = "error", _("Error")
        SHADOW = "shadow", _("Shadow")
        UNKNOWN = "unknown", _("Unknown")

    at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=Status)
    code = models.CharField(max_length=50, blank=True)
    message = models.CharField(max_length=MESSAGE_LENGTH)
    rule_id = models.BigIntegerField(null=True)
    rule_name = models.CharField(max_length=200)
    job_id = models.BigIntegerField(null=True)
    deal_id = models.BigIntegerField(null=True)
    deal_title = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["company", "id"], name="journal_of_a_company")]

    def __str__(self) -> str:
        return self.message
