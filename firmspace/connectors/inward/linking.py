"""The links of one batch, and their records, locked in the order in which a save locks them."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from firmspace.connectors.mapping import MODELS, RecordMapping, Unmappable
from firmspace.connectors.models import CrmConnection, Link
from firmspace.connectors.outward.crossing import Crossing
from firmspace.connectors.remote import Kind, Reading, RemoteRecord
from firmspace.events.rows import insert_rows, update_rows

_OURS = (
    *("remote_id", "record_id", "seen", "sent", "remote_updated_at"),
    *("problem", "is_dropped", "lacks_history"),
)


class Links:
    def __init__(self, connection: CrmConnection, kind: Kind) -> None:
        self.connection, self.kind = connection, kind
        self.records: dict[int, Any] = {}
        self._links: dict[str, Link] = {}
        self._before: dict[int, Link] = {}

    def __getitem__(self, remote_id: str) -> Link:
        """An unsaved one, if the record is unknown."""
        if remote_id not in self._links:
            about = {"company_id": self.connection.company_id, "connection_id": self.connection.pk}
            self._links[remote_id] = Link.new(kind=self.kind, remote_id=remote_id, **about)
        return self._links[remote_id]

    def load(self, readings: Sequence[Reading]) -> None:
        ids = [reading.id for reading in readings]
        linked = self.connection.links_to(self.kind, ids).values_list("pk", "record_id")
        under_way = self.connection.links.filter(kind=self.kind, remote_id="").exclude(marker="")
        if len(known := list(linked)) < len(ids):
            # In one statement, or a link whose answer is stored meanwhile would be in neither.
            known = list(linked.union(under_way.values_list("pk", "record_id")))
        self._lock([record_id for _pk, record_id in known])
        rows = Link.across_companies.filter(pk__in=[pk for pk, _record_id in known])
        links = list(rows.select_for_update(no_key=True).order_by("pk"))
        self.crossing = Crossing(links)
        self._before = {link.pk: copy(link) for link in links}
        self._links = {link.remote_id: link for link in links if link.remote_id}
        self._find_our_own([link for link in links if not link.remote_id], readings)
        self.lock_records()

    def lock_records(self) -> None:
        """A record that has been deleted here is not wanted, and never read again."""
        linked = [link for link in self._links.values() if link.record_id]
        self._lock([link.record_id for link in linked if link.record_id not in self.records])
        for link in linked:
            if link.record_id not in self.records:
                link.drop()

    def save(self) -> None:
        links = self._links.values()
        insert_rows([link for link in links if not link.pk and (link.record_id or link.problem)])
        before = self._before
        if changed := [k for k in links if k.pk in before and _ours(k) != _ours(before[k.pk])]:
            update_rows(changed, _OURS)

    def _lock(self, ids: Sequence[int | None]) -> None:
        rows = MODELS[self.kind].across_companies.filter(pk__in=ids).order_by("pk")
        self.records |= {row.pk: row for row in rows.select_for_update(no_key=True)}

    def _find_our_own(self, under_way: list[Link], readings: Sequence[Reading]) -> None:
        """A poll can meet what we have created before the answer to that call is stored."""
        for reading in readings if under_way else ():
            if reading.id in self._links or not isinstance(reading, RemoteRecord):
                continue
            if link := next((each for each in under_way if each.marker == reading.marker), None):
                try:
                    link.seen = RecordMapping(self.connection).ours(reading) | link.sent
                except Unmappable:
                    link.seen = {}
                link.remote_id, link.remote_updated_at = reading.id, reading.updated_at
                self._links[reading.id] = link
                under_way.remove(link)


def _ours(link: Link) -> list[Any]:
    return [getattr(link, name) for name in _OURS]
