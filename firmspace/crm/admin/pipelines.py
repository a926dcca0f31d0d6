from collections.abc import Iterator, Sequence

from django.contrib import admin
from django.utils.translation import gettext as _

from firmspace.crm.doubles import has_a_namesake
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

    def cautions(self, record: Stage) -> Iterator[str]:
        if has_a_namesake(record, record.pipeline.stages.all()):
            text = _("More than one stage of this pipeline is called “%(name)s”.")
            yield text % {"name": record}

    def consequences(self, records: Sequence[Stage]) -> list[str]:
        in_use = Stage.across_companies.filter(pk__in=[r.pk for r in records], deals__isnull=False)
        message = _("The stage “%(name)s” still has deals. Move them first.")
        return [message % {"name": s} for s in in_use.distinct()] + super().consequences(records)


@admin.register(Pipeline, site=site)
class PipelineAdmin(RecordsAdmin):
    service = pipelines
    fields = ["name"]

    def cautions(self, record: Pipeline) -> Iterator[str]:
        if has_a_namesake(record, Pipeline.objects.of(record.company_id)):
            yield _("More than one pipeline is called “%(name)s”.") % {"name": record}

    def consequences(self, records: Sequence[Pipeline]) -> list[str]:
        doomed = list(Stage.across_companies.filter(pipeline__in=records))
        if not doomed:
            return []
        names = ", ".join(stage.name for stage in doomed)
        return [
            _("These stages are deleted too: %(names)s.") % {"names": names},
            *StageAdmin(Stage, site).consequences(doomed),
        ]
