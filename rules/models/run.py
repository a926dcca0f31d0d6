from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _, pgettext_lazy

from firmspace.core.columns import WithoutCompanyIndex


class RunStatus(models.TextChoices):
    RUNNING = "running", _("Under way")
    BLOCKED = "blocked", _("Needs a person")
    FINISHED = "finished", _("Finished")
    STOPPED = "stopped", pgettext_lazy("of a run", "Stopped")
    FAILED = "failed", _("Failed")


_TONES = {"running": "info", "blocked": "warning", "finished": "success", "failed": "error"}


class Run(WithoutCompanyIndex):
    """One workflow's way through one event. It changes only under its company's lock."""

    workflow = models.ForeignKey(
        "rules.Rule",
        models.CASCADE,
        related_name="runs",
        db_index=False,
        verbose_name=_("workflow"),
    )
    event = models.ForeignKey("events.Event", models.RESTRICT, related_name="runs", db_index=False)
    version = models.PositiveIntegerField(_("version"))  # whose tree it keeps
    # Its records: the event's, until a step finds or creates others.
    deal_id = models.BigIntegerField(null=True)
    contact_id = models.BigIntegerField(null=True)

    status = models.CharField(
        _("status"), max_length=10, choices=RunStatus, default=RunStatus.RUNNING
    )
    code = models.CharField(_("code"), max_length=50, blank=True)
    reason = models.CharField(_("reason"), max_length=300, blank=True)
    ended_at = models.DateTimeField(_("ended"), null=True)

    # The step that it is at, or that it has ended with.
    step = models.ForeignKey(
        "rules.Rule", models.CASCADE, null=True, related_name="+", db_index=False
    )
    # What is left of its tree from that step on, as in `rules.workflows.tree.pinned`.
    ahead = models.JSONField(default=list)
    outputs = models.JSONField(default=dict)  # by step key
    listens_since = models.DateTimeField()  # a wait counts no earlier event
    moved_to = models.BigIntegerField(null=True)  # a stage that the run itself has led the deal to
    has_acted = models.BooleanField(default=False)
    has_failed = models.BooleanField(default=False)  # it is on the steps for a failure
    has_shadowed = models.BooleanField(default=False)  # it has passed a step in shadow mode
    outlives_occasion = models.BooleanField(default=False)  # what began it need no longer hold

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")
        constraints = [
            models.UniqueConstraint(fields=["event", "workflow"], name="one_run_per_event"),
            models.CheckConstraint(
                condition=Q(status__in=["running", "blocked"], ended_at=None)
                | Q(status__in=["finished", "stopped", "failed"], ended_at__isnull=False),
                name="only_open_runs_have_no_end",
            ),
        ]
        indexes = [
            models.Index(fields=["workflow", "ended_at"], name="runs_of_a_workflow"),
            models.Index(fields=["deal_id"], name="runs_of_a_deal"),
            models.Index(fields=["contact_id"], name="runs_of_a_contact"),
        ]

    def __str__(self) -> str:
        return _("Run %(id)s") % {"id": self.pk}

    def get_absolute_url(self) -> str:
        return f"/runs/{self.pk}/"

    @property
    def tone(self) -> str:
        """Of its badge."""
        return _TONES.get(self.status, "")

    @property
    def is_open(self) -> bool:
        return self.ended_at is None

    def is_at(self, step_id: int) -> bool:
        return self.is_open and self.step_id == step_id


class Signal(WithoutCompanyIndex):
    """An event that fitted a waiting step when it happened, whether or not a run was there yet."""

    step = models.ForeignKey("rules.Rule", models.CASCADE, related_name="+", db_index=False)
    event = models.ForeignKey("events.Event", models.CASCADE, related_name="signals")
    deal_id = models.BigIntegerField(null=True)
    contact_id = models.BigIntegerField(null=True)
    is_new = models.BooleanField(default=True)  # the runs that wait have yet to be woken

    class Meta:
        indexes = [
            models.Index(fields=["deal_id", "step"], name="signals_of_a_deal"),
            models.Index(fields=["contact_id", "step"], name="signals_of_a_contact"),
            models.Index(fields=["company"], condition=Q(is_new=True), name="new_signals"),
        ]
