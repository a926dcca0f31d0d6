from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import Max
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.validation import conflict
from firmspace.crm.models import Pipeline, Stage
from firmspace.events.records import Records, Write


class Pipelines(Records[Pipeline]):
    model = Pipeline

    def release(self, actor: Actor, record: Pipeline) -> None:
        for stage in record.stages.all():
            stages.delete(actor, stage)


class Stages(Records[Stage]):
    model = Stage

    def complete(self, write: Write[Stage]) -> None:
        stage, company = write.record, write.actor.company
        if stage.pipeline_id is None and (first := Pipeline.objects.of(company).first()):
            stage.pipeline = first
        if not stage.position:
            last = Stage.objects.of(company).aggregate(last=Max("position"))["last"]
            stage.position = (last or 0) + 10

    def release(self, actor: Actor, record: Stage) -> None:
        if record.deals.exists():
            message = _("The stage “%(name)s” still has deals. Move them first.")
            raise conflict(NON_FIELD_ERRORS, message, "stage_in_use", name=record.name)


pipelines = Pipelines()
stages = Stages()


def create_default_pipeline(actor: Actor) -> None:
    with actor.company.locale():
        pipeline = pipelines.create(actor, name=_("Sales"))
        for name, kind in (
            (_("Lead"), Stage.Kind.OPEN),
            (_("Offer"), Stage.Kind.OPEN),
            (_("Negotiation"), Stage.Kind.OPEN),
            (_("Won"), Stage.Kind.WON),
            (_("Lost"), Stage.Kind.LOST),
        ):
            stages.create(actor, pipeline=pipeline, name=name, kind=kind)
