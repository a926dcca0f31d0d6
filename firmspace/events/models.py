from typing import Any

from django.db import models

from firmspace.core.columns import WithoutCompanyIndex


class Change(WithoutCompanyIndex):
    """What one write did to one record. Stored always, whether or not it made an event."""

    class Kind(models.TextChoices):
        CREATED = "created"
        UPDATED = "updated"
        DELETED = "deleted"

    at = models.DateTimeField()
    kind = models.CharField(max_length=10, choices=Kind)
    record_type = models.CharField(max_length=30)
    record_id = models.BigIntegerField()
    # An update holds the changed fields; a creation or deletion holds all, on one side.
    before = models.JSONField(default=dict)
    after = models.JSONField(default=dict)
    user_id = models.BigIntegerField(null=True)
    job_id = models.BigIntegerField(null=True)
    # Whether rules could hear of it. Version 0.1.0 did not note that.
    announced = models.BooleanField(null=True)
    trace_id = models.CharField(max_length=32)

    class Meta:
        indexes = [
            models.Index(fields=["record_type", "record_id"], name="changes_of_a_record"),
            models.Index(fields=["company", "at"], name="changes_by_time"),
            models.Index(
                fields=["job_id"], condition=models.Q(job_id__isnull=False), name="changes_of_a_job"
            ),
        ]

    @property
    def is_undo(self) -> bool:
        """A person has taken back what the job did. A job's own changes have no person."""
        return self.job_id is not None and self.user_id is not None


class Event(WithoutCompanyIndex):
    """A fact. Its ids are plain numbers and its data is a copy, so it outlives its records."""

    at = models.DateTimeField()
    type = models.CharField(max_length=150)
    subject_type = models.CharField(max_length=30, blank=True)
    subject_id = models.BigIntegerField(null=True)
    deal_id = models.BigIntegerField(null=True)
    stage_id = models.BigIntegerField(null=True)
    contact_id = models.BigIntegerField(null=True)
    data = models.JSONField(default=dict)
    depth = models.PositiveSmallIntegerField(default=0)
    trace_id = models.CharField(max_length=32)

    class Meta:
        indexes = [
            models.Index(fields=["company", "at"], name="events_by_time"),
            models.Index(fields=["trace_id"], name="events_of_a_trace"),
        ]

    def __str__(self) -> str:
        return self.type

    def remark(self, key: str) -> Any:
        """One of the few parts of the data that most events do not have."""
        return self.data.get(key)


class OnceKey(WithoutCompanyIndex):
    """Proof that something has happened, so that it never does again. It is never pruned."""

    key = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["company", "key"], name="each_key_once")]

    def __str__(self) -> str:
        return self.key
