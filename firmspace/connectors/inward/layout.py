"""Gives each of the CRM's pipelines, stages and custom fields one of ours.

What is here under the same name is linked, so that the rules about it go on working. What the CRM
has dropped stays.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.text import slugify

from firmspace.connectors.mapping import field_id, linked_rows, stand_in_id
from firmspace.connectors.models import LAYOUT, CrmConnection, Link
from firmspace.connectors.remote import Layout, RemoteField, RemotePipeline, RemoteStage
from firmspace.core.actor import Actor
from firmspace.core.locks import paced_transaction
from firmspace.core.text import one_line, without_umlauts
from firmspace.crm.importing.values.cells import letters
from firmspace.crm.models import CustomField, Pipeline, Stage
from firmspace.crm.models.custom_field import MAX_CHOICES
from firmspace.crm.services import custom_fields, pipelines, stages
from firmspace.events.records import Records

T = TypeVar("T")


@paced_transaction()
def store_layout(connection: CrmConnection, layout: Layout) -> None:
    state = connection.lock_state()
    copier = _Copier(connection)
    for pipeline in layout.pipelines:
        copier.copy_pipeline(pipeline)
    for field in layout.fields:
        with suppress(ValidationError):  # the company has as many as it can
            copier.copy_field(field)
    state.layout, state.layout_at = LAYOUT.dump_python(layout, mode="json"), timezone.now()
    state.known_layout = layout
    state.save(update_fields=["layout", "layout_at"])


class _Copier:
    def __init__(self, connection: CrmConnection) -> None:
        self.connection, self.company = connection, connection.company
        self.actor = Actor(self.company, publishes=False, synced_from=timezone.now())
        self.linked = {m: linked_rows(connection, m) for m in (Pipeline, Stage, CustomField)}

    def copy_pipeline(self, remote: RemotePipeline) -> None:
        name = _name(remote.name, remote.id)
        found = self.linked[Pipeline].get(remote.id) or self._like(remote)
        pipeline = self._store(pipelines, remote.id, found, name=name)
        wanted = list(remote.stages)
        for status in ("won", "lost"):
            if all(stage.kind != status for stage in wanted):
                label = str(Stage.Kind(status).label)
                wanted.append(RemoteStage(stand_in_id(status, remote.id), label, status))
        for position, stage in enumerate(wanted, 1):
            self._copy_stage(stage, pipeline, position * 10)

    def copy_field(self, remote: RemoteField) -> None:
        remote_id, label = field_id(remote.on, remote.key), _name(remote.label, remote.key)
        choices = [one_line(each, 200) for each in remote.options.values() if each.strip()]
        is_open = remote.kind == "choice" and not 0 < len(choices) <= MAX_CHOICES
        values = {"label": label, "kind": "text" if is_open else remote.kind, "choices": choices}
        free = [field for field in self._free(CustomField) if field.on == remote.on]
        found = self.linked[CustomField].get(remote_id) or _first(
            field for field in free if letters(label) in map(letters, (field.label, field.name))
        )
        if found is None:
            values |= {"on": remote.on, "name": self._field_name(remote.on, label)}
        self._store(custom_fields, remote_id, found, **values)

    def _copy_stage(self, remote: RemoteStage, pipeline: Pipeline, position: int) -> None:
        name = _name(remote.name, remote.id)
        if (found := self.linked[Stage].get(remote.id)) is None:
            free = [s for s in self._free(Stage) if s.pipeline_id == pipeline.pk]
            free = [stage for stage in free if stage.kind == remote.kind]
            found = _first(stage for stage in free if letters(stage.name) == letters(name))
            found = found or (None if remote.kind == "open" else _first(free))
        if found and remote.id.startswith(stand_in_id(remote.kind, "")):
            name = found.name
        values = {"name": name, "kind": remote.kind, "position": position}
        self._store(stages, remote.id, found, pipeline_id=pipeline.pk, **values)

    def _like(self, remote: RemotePipeline) -> Pipeline | None:
        """An import puts the stages of a file's only pipeline into the company's first."""
        free: list[Pipeline] = self._free(Pipeline)
        names = {letters(stage.name) for stage in remote.stages if stage.kind == "open"}
        return _first(p for p in free if letters(p.name) == letters(remote.name)) or _first(
            pipeline
            for pipeline in free
            if 2 * len(names & {letters(s.name) for s in pipeline.stages.all()}) > len(names)
        )

    def _field_name(self, on: str, label: str) -> str:
        stem = slugify(without_umlauts(label)).replace("-", "_")[:50]
        stem = stem if stem[:1].isalpha() else f"field_{stem}".rstrip("_")
        taken = {field.name for field in CustomField.objects.of(self.company).filter(on=on)}
        names = [stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if name not in taken)

    def _free(self, model: Any) -> list[Any]:
        taken = [row.pk for row in self.linked[model].values()]
        return list(model.objects.of(self.company).exclude(pk__in=taken))

    def _store(self, service: Records[Any], remote_id: str, row: Any, **values: Any) -> Any:
        if row is None:
            row = service.create(self.actor, **values)
        elif any(getattr(row, name) != value for name, value in values.items()):
            row = service.update(self.actor, row, **values)
        linked: dict[str, Any] = self.linked[service.model]
        if remote_id not in linked:
            Link.across_companies.update_or_create(
                {"company": self.company, "record_id": row.pk},
                connection=self.connection,
                kind=row._meta.model_name,
                remote_id=remote_id,
            )
        linked[remote_id] = row
        return row


def _name(text: str, remote_id: str) -> str:
    return one_line(text, 100) or one_line(f"#{remote_id}", 100)


def _first(rows: Iterable[T]) -> T | None:
    return next(iter(rows), None)
