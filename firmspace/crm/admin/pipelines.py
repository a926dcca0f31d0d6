from collections.abc import Sequence

from django.contrib import admin
from django.utils.translation import gettext as _

from firmspace.crm.models import Pipeline, Stage
from firmspace.crm.services import pipelines, stages
from firmspace.web.admin import RecordsAdmin, site


@admin.register(Stage, site=site)
class StageAdmin(RecordsAdmin):
    service = stages
    fields = list_display = ("name", "pipeline", "kind", "position")
    list_filter = ["pipeline", "kind"]
    list_select_related = ["pipeline"]
    search_fields = ["name"]

    def consequences(self, records: Sequence[Stage]) -> list[str]:
        in_use = Stage.across_companies.filter(pk__in=[r.pk for r in records], deals__isnull=False)
        message = _("The stage “%(name)s” still has deals. Move them first.")
        return [message % {"name": s} for s in in_use.distinct()] + super().consequences(records)


@admin.register(Pipeline, site=site)
class PipelineAdmin(RecordsAdmin):
    service = pipelines
    fields = ["name"]

    def consequences(self, records: Sequence[Pipeline]) -> list[str]:
        doomed = list(Stage.across_companies.filter(pipeline__in=records))
        if not doomed:
            return []
        names = ", ".join(stage.name for stage in doomed)
        return [
            _("These stages are deleted too: %(names)s.") % {"names": names},
            *StageAdmin(Stage, site).consequences(doomed),
        ]
