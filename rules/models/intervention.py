from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.core.scoping import CompanyOwned


class Intervention(CompanyOwned):
    """What a person did to a job."""

    class Kind(models.TextChoices):
        RUN_NOW = "run_now", _("Started early")
        POSTPONE = "postpone", _("Postponed")
        CANCEL = "cancel", _("Cancelled")
        RETRY = "retry", _("Tried again")
        MARK_DONE = "mark_done", _("Marked as done")
        DISCARD = "discard", _("Discarded")
        REASSIGN = "reassign", _("Handed over")
        UNDO = "undo", _("Undone")

    job = models.ForeignKey("rules.Job", models.CASCADE, related_name="interventions")
    # The incident that the job was in. The job itself forgets it when it is retried.
    incident = models.ForeignKey(
        "rules.Incident", models.SET_NULL, null=True, related_name="interventions"
    )
    kind = models.CharField(max_length=10, choices=Kind)
    user = models.ForeignKey("companies.User", models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField()
    note = models.TextField(max_length=2000, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["job"], condition=models.Q(kind="undo"), name="one_undo"
            )
        ]
