from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.columns import WithoutCompanyIndex
from firmspace.outbound.errors import ErrorClass
from rules.models.job import Status


class Attempt(WithoutCompanyIndex):
    """One try at a job. A later try never overwrites it."""

    job = models.ForeignKey("rules.Job", models.CASCADE, related_name="tries", db_index=False)
    number = models.PositiveIntegerField(_("attempt"))
    worker = models.CharField(_("worker"), max_length=100)
    rule_version = models.PositiveIntegerField(_("rule version"))
    started_at = models.DateTimeField(_("started"))
    ended_at = models.DateTimeField(_("ended"), null=True)
    # Of this try alone: one that failed may leave its job queued for a retry.
    outcome = models.CharField(_("outcome"), max_length=20, choices=Status, default=Status.RUNNING)
    error_class = models.CharField(_("error class"), max_length=30, choices=ErrorClass, blank=True)
    code = models.CharField(_("code"), max_length=50, blank=True)
    message = models.CharField(_("message"), max_length=300, blank=True)

    # Recorded at "about to send", so that a person can look for a call that was never answered.
    sent_at = models.DateTimeField(_("sent"), null=True)
    capped = models.BooleanField(default=False)  # counts towards the caps on mail
    recipient = models.CharField(_("recipient"), max_length=300, blank=True)
    reference = models.CharField(_("message id"), max_length=300, blank=True)
    action = models.CharField(max_length=30, blank=True)
    proposal = models.JSONField(null=True)
    dependency_id = models.BigIntegerField(null=True)

    # An external worker names its try by the claim's token, even after the job has lost that.
    token = models.CharField(max_length=32, blank=True)
    topic = models.CharField(max_length=100, blank=True)
    progress = models.PositiveSmallIntegerField(null=True)  # in percent

    class Meta:
        verbose_name = _("attempt")
        verbose_name_plural = _("attempts")
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_attempt")]
        indexes = [
            models.Index(
                fields=["company", "sent_at"],
                condition=models.Q(sent_at__isnull=False),
                name="calls_by_time",
            ),
            models.Index(
                fields=["company", "job"],
                condition=~models.Q(error_class=""),
                name="attempts_with_an_error",
            ),
        ]

    def __str__(self) -> str:
        return _("Attempt %(number)d") % {"number": self.number}

    @classmethod
    def of_last(cls, field: str) -> models.Subquery:
        """For annotating jobs: that field of each one's last attempt."""
        tries = cls.across_companies.filter(job=models.OuterRef("pk")).order_by("-number")
        return models.Subquery(tries.values(field)[:1])
