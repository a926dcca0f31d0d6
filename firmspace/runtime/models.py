from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.core.scoping import CompanyOwned


class DailyRun(CompanyOwned):
    """One pass through the daily steps for one company."""

    # The day for which the schedule started it. A run of the command has none.
    day = models.DateField(null=True)
    started_at = models.DateTimeField(_("started"), default=timezone.now)
    ended_at = models.DateTimeField(_("ended"), null=True)
    # In order, for each step that has ended: name, ok, counts and message.
    results = models.JSONField(default=list)

    class Meta:
        app_label = "site"
        verbose_name = _("daily run")
        verbose_name_plural = _("daily runs")
        constraints = [
            models.UniqueConstraint(fields=["day", "company"], name="one_scheduled_run_a_day")
        ]

    def __str__(self) -> str:
        return _("Daily run %(id)s") % {"id": self.pk}

    @property
    def has_succeeded(self) -> bool:
        return bool(self.ended_at) and all(result["ok"] for result in self.results)
