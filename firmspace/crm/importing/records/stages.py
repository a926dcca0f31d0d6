"""The stage that a row's pipeline, stage and status mean. Missing ones are drafted."""

from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.text import folded
from firmspace.crm import services
from firmspace.crm.importing.values.answers import LOST, OPEN, WON, kind_named
from firmspace.crm.models import Pipeline, Stage


class StageFinder:
    def __init__(self, company: Company, chosen: dict[str, int], pipelines: Collection[str]):
        self._company = company
        self._pipelines = list(Pipeline.objects.of(company))
        self._stages = list(Stage.objects.of(company).select_related("pipeline"))
        self._by_id = {stage.pk: stage for stage in self._stages}
        self._chosen = {folded(name): self._by_id.get(pk) for name, pk in chosen.items()}
        # A file's only pipeline is the company's, under whatever name the other CRM gave it.
        self._adds_pipelines = len(pipelines) > 1
        self._found: dict[tuple, Stage] = {}

    def find(self, pipeline: str, name: str, status: str, current_id: int | None) -> Stage:
        question = pipeline, name, status, current_id
        if question not in self._found:
            current = self._stored(current_id) if current_id else None
            self._found[question] = self._find(self._pipeline(pipeline), name, status, current)
        return self._found[question]

    def save(self, actor: Actor, stage: Stage) -> None:
        """Give a draft its id."""
        with transaction.atomic():
            pipeline = stage.pipeline
            pipeline.pk = pipeline.pk or services.pipelines.create(actor, name=pipeline.name).pk
            values = {"pipeline_id": pipeline.pk, "name": stage.name, "kind": stage.kind}
            stage.pk = services.stages.create(actor, **values).pk

    def known(self, stage: Stage | int) -> Stage:
        return stage if isinstance(stage, Stage) else self._stored(stage)

    def reopens(self, current_id: int, target: Stage | int) -> bool:
        return self._stored(current_id).kind != OPEN and self.known(target).kind == OPEN

    def is_called_alike(self, pk: int, other: Stage | int) -> bool:
        """The first may have been deleted."""
        stage = self._by_id.get(pk)
        return stage is not None and folded(stage.name) == folded(self.known(other).name)

    def _stored(self, pk: int) -> Stage:
        """Someone may have added it since the import began."""
        if pk not in self._by_id:
            rows = Stage.objects.of(self._company).select_related("pipeline")
            known = (stage for stage in self._stages if stage.pk == pk)
            if (stage := next(known, None)) is None:
                self._stages.append(stage := rows.get(pk=pk))
            self._by_id[pk] = stage
        return self._by_id[pk]

    def _pipeline(self, name: str) -> Pipeline | None:
        found = next((each for each in self._pipelines if folded(each.name) == folded(name)), None)
        if found is None and name and self._adds_pipelines:
            self._pipelines.append(found := Pipeline(name=name))
        return found

    def _find(
        self, pipeline: Pipeline | None, name: str, status: str, current: Stage | None
    ) -> Stage:
        nearest = sorted(self._within(pipeline), key=lambda stage: _distance(stage, current))
        stage = self._chosen.get(folded(name)) or next(
            (stage for stage in nearest if folded(stage.name) == folded(name)), None
        )
        if not name and current in nearest and status in ("", current.kind):
            return current
        closing = status if status in (WON, LOST) else ""
        if stage and closing in ("", stage.kind):
            return stage
        home = (stage and stage.pipeline) or pipeline or (current and current.pipeline)
        home = home or self._first_pipeline()
        kind = closing or kind_named(name) or OPEN
        if name and kind == OPEN:
            return self._draft(home, name, OPEN)
        of_kind = next((stage for stage in self._within(home) if stage.kind == kind), None)
        with self._company.locale():
            return of_kind or self._draft(home, str(Stage.Kind(kind).label), kind)

    def _within(self, pipeline: Pipeline | None) -> list[Stage]:
        return [stage for stage in self._stages if pipeline in (None, stage.pipeline)]

    def _first_pipeline(self) -> Pipeline:
        if not self._pipelines:
            with self._company.locale():
                self._pipelines.append(Pipeline(name=_("Sales")))
        return self._pipelines[0]

    def _draft(self, pipeline: Pipeline, name: str, kind: str) -> Stage:
        self._stages.append(Stage(pipeline=pipeline, name=name, kind=kind))
        return self._stages[-1]


def _distance(stage: Stage, current: Stage | None) -> int:
    """Of stages with one name, a deal keeps its own, or else stays in its pipeline."""
    if current is None or stage.pipeline != current.pipeline:
        return 2
    return int(stage is not current)
