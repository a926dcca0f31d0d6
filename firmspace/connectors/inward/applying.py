"""Stores what the CRM has said about some records of one kind.

Only a field in which the CRM differs from `Link.seen` is written. So a change fires once however
often it is read, what we wrote fires nothing, and an edit that is still on its way out stays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from firmspace.connectors.inward.adopting import AWAITS_FIRST_SYNC, adoptable, external_ids_taken
from firmspace.connectors.inward.linking import Links
from firmspace.connectors.inward.removing import remove
from firmspace.connectors.mapping import MODELS, SERVICES, Flat, RecordMapping, Unmappable, columns
from firmspace.connectors.models import CrmConnection, Link
from firmspace.connectors.remote import Gone, Kind, Reading, RemoteDeal, RemoteRecord, Unreadable
from firmspace.core.actor import Actor
from firmspace.core.locks import paced_transaction
from firmspace.core.text import ERASED, one_line


@dataclass(slots=True)
class Applied:
    changed: int  # records that were made, changed or deleted
    in_doubt: list[str]  # only a reading by id can tell


@dataclass(slots=True)
class _Update:
    link: Link
    remote: RemoteRecord
    values: Flat


@paced_transaction()
def apply(
    connection: CrmConnection,
    kind: Kind,
    readings: Sequence[Reading],
    *,
    listed: bool = False,
    seen_before: dict[str, Flat] | None = None,
) -> Applied:
    """A list may lag behind what has been read by id. Say if the readings were `listed`.

    One by id may have been overtaken, by another process's reading or by a write of ours.
    `seen_before` tells: it has what the links held when the CRM was asked.
    """
    with connection.company.locale():
        return _Batch(connection, kind, listed, seen_before or {}).apply(
            list({r.id: r for r in readings}.values())
        )


class _Batch:
    def __init__(
        self, connection: CrmConnection, kind: Kind, listed: bool, seen_before: dict[str, Flat]
    ) -> None:
        self.connection, self.kind, self.listed = connection, kind, listed
        self.seen_before = seen_before
        self.state, self.now = connection.lock_state(), timezone.now()
        self.mapping, self.links = RecordMapping(connection), Links(connection, kind)
        self.quiet = Actor(connection.company, publishes=False, synced_from=self.now)
        self.result = Applied(0, [])

    def apply(self, readings: Sequence[Reading]) -> Applied:
        self.links.load(readings)
        readings = [reading for reading in readings if not self.links[reading.id].is_dropped]
        self.mapping.load_references(r for r in readings if isinstance(r, RemoteRecord))
        updates = [update for reading in readings if (update := self._update_from(reading))]
        self._recognise([update for update in updates if update.link.record_id is None])
        self._store([update for update in updates if not update.link.is_dropped])
        for gone in (reading for reading in readings if isinstance(reading, Gone)):
            self.result.changed += remove(self.quiet, self.links, gone)
        self.links.save()
        return self.result

    def _update_from(self, reading: Reading) -> _Update | None:
        link = self.links[reading.id]
        if isinstance(reading, Gone):
            return None
        if isinstance(reading, Unreadable):
            link.problem = one_line(reading.reason, 300)
            return None
        known_at = link.remote_updated_at
        if self.listed and known_at and reading.updated_at < known_at:
            return None
        try:
            values = self.mapping.ours(reading)
        except Unmappable as error:
            link.problem = str(error)
            return None
        # Two changes can share their second, and a list can still show what has been deleted.
        is_unclear = reading.updated_at == known_at or link.record_id is None
        is_overtaken = self.seen_before.get(reading.id, link.seen) != link.seen
        if (is_overtaken or (self.listed and known_at and is_unclear)) and values != link.seen:
            self.result.in_doubt.append(reading.id)
            return None
        return _Update(link, reading, values)

    def _recognise(self, unlinked: Sequence[_Update]) -> None:
        wanted = {update.remote.id: update.values for update in unlinked}
        adopted = adoptable(self.connection.company, self.kind, wanted)
        for remote_id, pk in adopted.items():
            self.links[remote_id].record_id = pk
        self.links.lock_records()
        if adopted:  # one that was waiting to be created over there no longer needs to be
            theirs = self.connection.links.filter(kind=self.kind, record_id__in=adopted.values())
            theirs.filter(AWAITS_FIRST_SYNC).delete()

    def _store(self, updates: Sequence[_Update]) -> None:
        """If one is refused, halving finds it and spares the others."""
        try:
            with transaction.atomic():
                made = self._write(updates)
        except ValidationError as error:
            if len(updates) == 1:
                updates[0].link.problem = one_line(" ".join(error.messages), 300)
            else:
                self._store(updates[: len(updates) // 2])
                self._store(updates[len(updates) // 2 :])
            return
        for update in updates:
            link = update.link
            self.links.crossing.overrule(link, self._news(update))
            link.lacks_history |= not link.seen and self._has_a_past(update.remote)
            link.record_id = link.record_id or made[link.remote_id]
            link.seen = update.values | _erased(link.seen)
            link.remote_updated_at, link.problem = update.remote.updated_at, ""

    def _write(self, updates: Sequence[_Update]) -> dict[str, int]:
        """Returns the new records' ids, by the CRM's."""
        new = [update for update in updates if update.link.record_id is None]
        edits = [e for u in updates if u.link.record_id and (e := self._edit(u, u.link.record_id))]
        made = SERVICES[self.kind].create_all(self._drafts(new))
        SERVICES[self.kind].update_all(edits)
        self.result.changed += len(made) + len(edits)
        return {update.remote.id: record.pk for update, record in zip(new, made, strict=True)}

    def _drafts(self, new: Sequence[_Update]) -> list[tuple[Actor, Any]]:
        """They get the CRM's id, by which a later import of its export finds them."""
        ids = {update.remote.id for update in new} if self.kind != "task" else set()
        free = ids and ids - external_ids_taken(self.connection.company, self.kind, ids)
        drafts = []
        for remote, values in ((update.remote, update.values) for update in new):
            created_at = min(remote.created_at, self.now)
            record = MODELS[self.kind].new(created_at=created_at, **columns(values, {}))
            if remote.id in free:
                record.external_id = remote.id
            if isinstance(remote, RemoteDeal):
                record.worked_on_at = min(remote.updated_at, self.now)
            at = getattr(remote, "moved_at", None) or created_at
            drafts.append((self._actor(at, is_news=self._is_new(remote)), record))
        return drafts

    def _edit(self, update: _Update, pk: int) -> tuple[Actor, int, Flat] | None:
        link, remote, seen = update.link, update.remote, update.link.seen
        if seen:
            values = self._news(update)
        else:  # newly linked: what only we know stays
            values = {n: v for n, v in update.values.items() if v is not None and v != ""}
        if not values.get("email_opt_out"):  # the CRM may not know that they have unsubscribed here
            values.pop("email_opt_out", None)
        if values.get("foreign_currency"):
            values["amount"] = None
        if not values:
            return None
        actor = self.quiet
        if seen and self._has_changed(link, remote):
            actor = self._actor(_time_of(remote, link, values), is_news=True)
        return actor, pk, columns(values, getattr(self.links.records[pk], "custom", {}))

    def _news(self, update: _Update) -> Flat:
        """What someone else has changed over there."""
        seen, erased = update.link.seen, _erased(update.link.seen)
        changed = {n: v for n, v in update.values.items() if v != seen.get(n) and n not in erased}
        return self.links.crossing.theirs(update.link, changed)

    def _actor(self, at: datetime, *, is_news: bool) -> Actor:
        publishes = is_news and self.state.ready_at is not None
        at = min(at, self.now)
        return Actor(self.quiet.company, publishes=publishes, defers_rules=True, synced_from=at)

    def _is_new(self, remote: RemoteRecord) -> bool:
        """Not one that was there before we came, nor one that comes back from the bin."""
        started_at, link = self.state.started_at, self.links[remote.id]
        return bool(started_at and remote.created_at >= started_at and not link.remote_updated_at)

    def _has_changed(self, link: Link, remote: RemoteRecord) -> bool:
        """Else only our reading of it has, as when its owner has joined the team here."""
        covered = self.state.synced_at and self.state.synced_at - self.connection.vendor.overlap
        is_old = covered is not None and remote.updated_at < covered
        return not (is_old and remote.updated_at == link.remote_updated_at)

    def _has_a_past(self, remote: RemoteRecord) -> bool:
        """It may have moved within the time for which history is kept, and no rule heard of it."""
        if not isinstance(remote, RemoteDeal) or (self.state.ready_at and self._is_new(remote)):
            return False
        kept_since = self.now - timedelta(days=settings.HISTORY_DAYS)
        return (remote.moved_at or remote.updated_at) >= kept_since


def _time_of(remote: RemoteRecord, link: Link, changed: Flat) -> datetime:
    """A move has its own time, unless that is the time of an earlier one."""
    moved_at = getattr(remote, "moved_at", None) if "stage_id" in changed else None
    known_at = link.remote_updated_at
    return moved_at if moved_at and known_at and moved_at >= known_at else remote.updated_at


def _erased(seen: Flat) -> Flat:
    """A text from which a person was erased is not read again: it would bring the name back."""
    return {name: v for name, v in seen.items() if isinstance(v, str) and ERASED in v}
