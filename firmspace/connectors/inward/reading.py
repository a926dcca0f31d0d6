"""Brings readings in together with what they refer to. It calls out, so open no transaction."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.utils import timezone

from firmspace.connectors.interface import IDS_A_CALL, Connector
from firmspace.connectors.inward.applying import apply
from firmspace.connectors.inward.layout import store_layout
from firmspace.connectors.mapping import Flat, RecordMapping, reference_of
from firmspace.connectors.models import CrmConnection
from firmspace.connectors.remote import Gone, Kind, Reading, RemoteRecord, Unreadable
from firmspace.core.batches import batches

LAYOUT_LASTS = timedelta(hours=1)
BUSY_LAYOUT_LASTS = timedelta(minutes=10)  # while records change


class Fetcher:
    def __init__(self, connection: CrmConnection, connector: Connector) -> None:
        self.connection, self.connector = connection, connector
        self.changed = 0  # records
        self.has_read_layout = False

    def read_layout(self) -> None:
        self.connector.layout = self.connector.read_layout()
        with self.connection.company.locale():
            store_layout(self.connection, self.connector.layout)
        self.has_read_layout = True

    def read(self, kind: Kind, ids: Collection[str]) -> None:
        for batch in batches(sorted(ids), IDS_A_CALL):
            seen = dict(self.connection.links_to(kind, batch).values_list("remote_id", "seen"))
            readings = self.connector.read(kind, batch)
            if self.renews_layout(readings):
                readings = self.connector.read(kind, batch)
            self.take_in(kind, readings, seen_before=seen)

    def renews_layout(self, readings: Sequence[Reading]) -> bool:
        """If these may need a newer one. They were made with the old, so read them again."""
        layout_at = self.connection.state.layout_at
        if self.has_read_layout or (layout_at and not self._may_need_layout(readings)):
            return False
        before = self.connector.layout
        self.read_layout()
        return self.connector.layout != before

    def take_in(
        self,
        kind: Kind,
        readings: Sequence[Reading],
        *,
        listed: bool = False,
        seen_before: dict[str, Flat] | None = None,
    ) -> None:
        references = [reference_of(r) for r in readings if isinstance(r, RemoteRecord)]
        heirs = [(kind, r.merged_into) for r in readings if isinstance(r, Gone) and r.merged_into]
        self._read_unknown([*filter(None, references), *heirs])
        if readings:
            applied = apply(self.connection, kind, readings, listed=listed, seen_before=seen_before)
            self.changed += applied.changed
            self.read(kind, applied.in_doubt)

    def _read_unknown(self, wanted: Sequence[tuple[Kind, str]]) -> None:
        for kind in {kind for kind, _remote_id in wanted}:
            ids = {remote_id for its_kind, remote_id in wanted if its_kind == kind}
            known = self.connection.links_to(kind, ids).values_list("remote_id", flat=True)
            self.read(kind, ids - set(known))

    def _may_need_layout(self, readings: Sequence[Reading]) -> bool:
        layout_at = self.connection.state.layout_at
        assert layout_at
        since = layout_at - self.connector.overlap
        newer = [r for r in readings if isinstance(r, RemoteRecord) and r.updated_at >= since]
        if newer and timezone.now() - layout_at > BUSY_LAYOUT_LASTS:
            return True
        if unreadable := {r.id for r in readings if isinstance(r, Unreadable)}:
            known = self.connection.unreadable().filter(remote_id__in=unreadable)
            if known.count() < len(unreadable):
                return True
        return any(map(RecordMapping(self.connection).is_behind, newer))
