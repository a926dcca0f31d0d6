from typing import Any

from django.contrib import admin
from django.template.loader import render_to_string
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.runtime.daily.steps import COUNT_LABELS, STEPS
from firmspace.runtime.models import DailyRun
from firmspace.web.admin import ScopedAdmin, site


@admin.register(DailyRun, site=site)
class DailyRunAdmin(ScopedAdmin):
    allowed = ()
    list_display = ["started_at", "outcome", "steps"]
    fields = ["started_at", "ended_at", "outcome", "steps"]
    ordering = ["-pk"]
    list_per_page = 14

    @admin.display(description=_("outcome"))
    def outcome(self, run: DailyRun) -> str:
        if run.ended_at is None:
            return gettext("Still running, or cut off")
        if run.has_succeeded:
            return gettext("All steps succeeded")
        return gettext("A step failed")

    @admin.display(description=_("steps"))
    def steps(self, run: DailyRun) -> str:
        return render_to_string("admin/daily_steps.html", {"steps": map(_in_words, run.results)})


def _in_words(result: dict[str, Any]) -> dict[str, Any]:
    labels = {step.name: step.label for step in STEPS}
    counts = [
        (COUNT_LABELS.get(name, name.replace("_", " ")), count)
        for name, count in result["counts"].items()
        if count
    ]
    return result | {"label": labels.get(result["name"], result["name"]), "counts": counts}
