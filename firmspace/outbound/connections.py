"""What the services of all connections share: each has a dependency, which follows it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, TypeVar

from django.db import transaction
from django.utils import timezone

from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.events.records import Records, Write
from firmspace.outbound import guard, health
from firmspace.outbound.errors import CallFailed
from firmspace.outbound.models import Connection, Dependency
from firmspace.outbound.sockets import NOT_CALLED

C = TypeVar("C", bound=Connection)


class Connections(Records[C]):
    # Changing one of these may have mended a connection that is down.
    call_settings: ClassVar[tuple[str, ...]]

    def hosts(self, values: Mapping[str, str]) -> list[str]:
        """Those that these fields name. The values have not been checked yet."""
        return []

    def looked_up(self, values: Mapping[str, object]) -> AbstractContextManager[None]:
        """Whoever opens a transaction around saving these values enters this first."""
        texts = {name: text.strip() for name, text in values.items() if isinstance(text, str)}
        return guard.looked_up(self.hosts(texts))

    def create(self, actor: Actor, **values: Any) -> C:
        with self.looked_up(values):
            return super().create(actor, **values)

    def update(self, actor: Actor, record: C, **values: Any) -> C:
        with self.looked_up(vars(record) | values):
            return super().update(actor, record, **values)

    def create_all(self, drafts: Sequence[tuple[Actor, C]]) -> list[C]:
        kind = self.model._meta.model_name or ""
        with transaction.atomic(savepoint=False):
            dependencies = Dependency.across_companies.bulk_create(
                Dependency(company=actor.company, kind=kind, unconfirmed_since=timezone.now())
                for actor, _ in drafts
            )
            for (_, connection), dependency in zip(drafts, dependencies, strict=True):
                connection.dependency = dependency
            return super().create_all(drafts)

    def delete(self, actor: Actor, record: C) -> None:
        with transaction.atomic():
            super().delete(actor, record)
            health.locked(record.dependency_id)  # before its incidents, as workers lock them
            Dependency.objects.of(actor.company).filter(pk=record.dependency_id).delete()

    def test(self, connection: C) -> None:
        """Raise `CallFailed`, or let the waiting jobs try again. Call it outside a transaction."""
        with _failure_noted(connection):
            self.try_out(connection)
        self.passed(connection)

    def reach(self, connection: C) -> None:
        """As `test`, with only a probe. That proves no login, so it confirms nothing."""
        with _failure_noted(connection):
            connection.probe()
        is_working = connection.dependency.condition == Dependency.Condition.WORKING
        health.start_afresh(connection.dependency_id, proven=is_working)

    def passed(self, connection: C) -> None:
        health.start_afresh(connection.dependency_id, proven=True)

    def try_out(self, connection: C) -> None:
        connection.probe()

    def complete(self, write: Write[C]) -> None:
        if write.old:
            changed = any(map(write.changes, write.record.secret_fields))
            write.record.secret_version = write.old.secret_version + changed

    def stored(self, writes: Sequence[Write[C]]) -> None:
        for write in writes:
            connection = write.record
            connection.dependency.name = one_line(str(connection), 300)
            connection.dependency.pace = connection.pace
            connection.dependency.save(update_fields=["name", "pace"])
            if write.old and any(map(write.changes, self.call_settings)):
                health.start_afresh(connection.dependency_id, proven=False)


@contextmanager
def _failure_noted(connection: Connection) -> Iterator[None]:
    try:
        yield
    except CallFailed as failure:
        if failure.code not in NOT_CALLED:
            health.failed_its_test(connection.dependency_id, failure)
        raise
