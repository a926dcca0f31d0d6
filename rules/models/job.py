from operator import attrgetter
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from firmspace.core.columns import WithoutCompanyIndex
from firmspace.outbound.errors import ErrorClass
from firmspace.web.retelling import retold
from rules.models.intervention import Intervention
from rules.models.review import Review
from rules.models.rule import WAIT


class Status(models.TextChoices):
    QUEUED = "queued", _("Waiting")
    RUNNING = "running", _("Running")
    WAITING_FOR_REVIEW = "waiting_for_review", _("Waiting for approval")
    SUCCEEDED = "succeeded", _("Done")
    SKIPPED = "skipped", _("Skipped")
    CANCELLED = "cancelled", _("Cancelled")
    FAILED = "failed", _("Failed")
    UNKNOWN = "unknown", _("Unknown")


_BY_HAND: dict[str, Any] = {
    Intervention.Kind.CANCEL: _("%(person)s cancelled the job."),
    Intervention.Kind.DISCARD: _("%(person)s discarded the job after it had gone wrong."),
}
_UNAPPROVED: dict[str, Any] = {
    Review.Status.REJECTED: _("%(person)s rejected the proposal."),
    Review.Status.EXPIRED: _("Nobody answered the request for approval in time."),
}


class Job(WithoutCompanyIndex):
    """One rule's work for one event. Only `rules.engine.queue.transitions` updates it."""

    # Every index slows every transition, so the foreign keys share those declared below.
    rule = models.ForeignKey(
        "rules.Rule", models.CASCADE, related_name="jobs", db_index=False, verbose_name=_("rule")
    )
    event = models.ForeignKey("events.Event", models.RESTRICT, related_name="jobs", db_index=False)
    deal_id = models.BigIntegerField(null=True)
    run = models.ForeignKey(  # of a workflow's step
        "rules.Run", models.CASCADE, null=True, related_name="jobs", db_index=False
    )

    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.QUEUED)
    due_at = models.DateTimeField(_("due"))  # frozen at the event
    run_at = models.DateTimeField(_("next try"))  # moved by retries and by people
    postponed_to = models.DateTimeField(null=True)  # by a person; lateness counts from here
    ended_at = models.DateTimeField(_("ended"), null=True)
    code = models.CharField(_("code"), max_length=50, blank=True)
    error_class = models.CharField(_("error class"), max_length=30, choices=ErrorClass, blank=True)
    attempts = models.PositiveIntegerField(_("attempts"), default=0)
    retries = models.PositiveIntegerField(default=0)  # of the few that a job may spend
    # Of a job on a copy of another CRM's record: it waits for that to be read, and when it was.
    awaits_look = models.BooleanField(default=False)
    looked_at = models.DateTimeField(null=True)

    # The claim. Only outside jobs are ever seen running, so only they have a lease.
    token = models.CharField(max_length=32, blank=True)
    lease_until = models.DateTimeField(null=True)
    sending = models.BooleanField(default=False)  # past "about to send"
    in_doubt = models.BooleanField(default=False)  # an earlier call may have arrived
    escalated = models.BooleanField(default=False)  # urgent, and a person has been given a task
    dependency = models.ForeignKey(
        "outbound.Dependency",
        models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
        null=True,
        related_name="+",
    )
    incident = models.ForeignKey(
        "rules.Incident", models.SET_NULL, db_index=False, null=True, related_name="jobs"
    )

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        constraints = [
            models.UniqueConstraint(fields=["event", "rule"], name="one_job_per_event_and_rule"),
            models.UniqueConstraint(
                fields=["run", "rule"], condition=Q(run__isnull=False), name="each_step_once"
            ),
            models.CheckConstraint(
                condition=Q(status="running") | Q(token="", sending=False),
                name="only_running_jobs_are_claimed",
            ),
        ]
        indexes = [
            models.Index(
                fields=["company", "run_at", "id"], condition=Q(status="queued"), name="due_jobs"
            ),
            models.Index(
                # With the status, or SQLite would prefer `jobs_of_a_rule`.
                fields=["rule", "status", "run_at", "id"],
                condition=Q(status="queued", awaits_look=False),
                name="due_jobs_of_a_rule",
            ),
            models.Index(
                fields=["lease_until"], condition=Q(lease_until__isnull=False), name="leased_jobs"
            ),
            models.Index(
                fields=["incident"], condition=Q(incident__isnull=False), name="jobs_of_an_incident"
            ),
            models.Index(
                fields=["company", "ended_at", "rule", "status"],
                condition=Q(ended_at__isnull=False),
                name="ended_jobs",
            ),
            models.Index(
                fields=["company"], condition=Q(awaits_look=True), name="jobs_awaiting_a_look"
            ),
            models.Index(fields=["deal_id", "rule"], name="jobs_of_a_deal"),
            models.Index(fields=["rule", "status", "run_at"], name="jobs_of_a_rule"),
        ]

    def __str__(self) -> str:
        return _("Job %(id)s") % {"id": self.pk}

    @property
    def cancelled_because(self) -> str:
        """Told from what people did, so no way of cancelling can forget to give its reason."""
        if self.status != Status.CANCELLED or self.ended_at is None:
            return ""
        for act in list(self.interventions.all())[-1:]:
            if act.kind in _BY_HAND:
                return str(_BY_HAND[act.kind]) % {"person": act.user or "Firmspace"}
        for approval in sorted(self.reviews.all(), key=attrgetter("pk"))[-1:]:
            if approval.status in _UNAPPROVED:
                return str(_UNAPPROVED[approval.status]) % {"person": approval.decided_by}
        if self.rule.built_in:
            return str(_("It was no longer needed."))
        if (deleted_at := self.rule.archived_at) and deleted_at <= self.ended_at:
            if self.run_id:
                return str(_("The step was deleted before the job could act."))
            return str(_("The rule was deleted before the job could act."))
        if self.run and self.run.reason:
            return retold(self.run.reason)
        return str(_("The rule was switched off before the job could act."))

    @property
    def is_wait(self) -> bool:
        return self.rule.action == WAIT

    @property
    def output(self) -> dict[str, Any]:
        """Of a workflow's step, for the steps after it."""
        return dict(self.run.outputs.get(self.rule.step_key, {})) if self.run else {}

    @cached_property
    def last_approval(self) -> Review | None:
        """Of a claimed job. The engine reads these for a whole batch, and so spares the query."""
        return self.reviews.order_by("pk").last() if self.attempts > 1 else None
