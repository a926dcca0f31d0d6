"""One round of a connection: its changes since the cursors, and then what can wait.

A cursor moves only after its page is stored. What is read twice changes nothing the second time.
"""

import secrets
from datetime import datetime, timedelta
from math import inf
from time import monotonic
from typing import Any

from django.db.models import Q
from django.utils import timezone

from firmspace.connectors import budget
from firmspace.connectors.calling import calling
from firmspace.connectors.interface import IDS_A_CALL, Connector
from firmspace.connectors.inward.history import store_histories
from firmspace.connectors.inward.reading import LAYOUT_LASTS, Fetcher
from firmspace.connectors.models import CrmConnection, SyncState
from firmspace.connectors.remote import Kind, RemotePage
from firmspace.core.batches import batches
from firmspace.core.locks import chunk_size
from firmspace.outbound.errors import CallFailed, ErrorClass

KINDS: tuple[Kind, ...] = ("contact", "deal", "task")  # each refers to the one before
LEASE = timedelta(seconds=90)  # renewed with every page
CHUNK = 100  # records in one transaction, so that people's saves get in between
_AUDIT = "audit"


class _TurnIsOver(Exception):
    """The time or our share of the budget is up, or another process has taken over."""


def take_turn(connection: CrmConnection, due_by: datetime | None) -> bool:
    """Only one caller wins. Without `due_by` it takes over, since the holder may have died."""
    now, state = timezone.now(), connection.state
    rows = SyncState.across_companies.filter(pk=state.pk)
    if due_by:
        rows = rows.filter(Q(leased_until=None) | Q(leased_until__lt=now), due_at__lte=due_by)
    lease = secrets.token_hex(16)
    if not rows.update(lease=lease, leased_until=now + LEASE, due_at=now + budget.USUAL_PAUSE):
        return False
    connection.state = SyncState.across_companies.get(pk=state.pk)
    connection.state.lease = lease
    return True


def poll(connection: CrmConnection, seconds: float = inf) -> int:
    """After `take_turn`. Returns how many records it has changed, or raises `CallFailed`."""
    state = connection.state
    try:
        with calling(connection) as connector:
            return _Round(connection, connector, monotonic() + seconds).run()
    finally:
        SyncState.across_companies.filter(pk=state.pk, lease=state.lease).update(leased_until=None)


class _Round:
    def __init__(self, connection: CrmConnection, connector: Connector, ends: float) -> None:
        self.connection, self.connector, self.ends = connection, connector, ends
        self.state, self.fetcher = connection.state, Fetcher(connection, connector)
        self.began = timezone.now()

    def run(self) -> int:
        try:
            self._read_changes()
            self._keep_pace()
            self._read_histories()
        except _TurnIsOver:
            if self._is_affordable():
                self._set_due(timezone.now())
        return self.fetcher.changed

    def _read_changes(self) -> None:
        state, is_first = self.state, self.state.ready_at is None
        if state.layout_at is None or self.began - state.layout_at > LAYOUT_LASTS:
            self.fetcher.read_layout()
            self._read_the_unreadable()
        if is_first and not state.totals:
            self._save(totals={kind: self.connector.count(kind) for kind in KINDS})
        for kind in KINDS:
            if not (is_first and state.cursors.get(kind, {}).get("since")):
                self._read_pages(kind)
        reached = min(datetime.fromisoformat(state.cursors[kind]["reached"]) for kind in KINDS)
        self._save(synced_at=reached, ready_at=state.ready_at or timezone.now())
        if not is_first:
            self._audit()

    def _read_pages(self, kind: Kind) -> None:
        """A pass has `since`, its `page`, and when it began by the CRM's clock and by ours."""
        cursor = dict(self.state.cursors.get(kind, {}))
        while True:
            if self.state.ready_at is None and not self._is_affordable():
                raise _TurnIsOver
            asked_at, page = timezone.now(), self._page(kind, cursor)
            read_at = (page.read_at or asked_at).replace(microsecond=0)
            cursor.setdefault("began", [read_at.isoformat(), asked_at.isoformat()])
            for chunk in batches(page.readings, chunk_size(CHUNK)):
                self.fetcher.take_in(kind, chunk, listed=True)
            cursor["page"] = page.next
            if not page.next:
                theirs, ours = cursor["began"]
                since = datetime.fromisoformat(theirs) - self.connector.overlap
                cursor = {"since": since.isoformat(), "reached": ours}
            done = self.state.done
            if self.state.ready_at is None:
                done = done | {kind: done.get(kind, 0) + len(page.readings)}
            cursors = self.state.cursors | {kind: cursor}
            self._save(cursors=cursors, done=done, started_at=self.state.started_at or read_at)
            if not page.next:
                return
            self._mind_the_time()

    def _page(self, kind: Kind, cursor: dict[str, Any]) -> RemotePage:
        since = datetime.fromisoformat(cursor["since"]) if "since" in cursor else None
        try:
            page = self.connector.changes(kind, since, cursor.get("page", ""))
        except CallFailed as failure:
            if failure.error_class == ErrorClass.PERMANENT and cursor.get("page"):
                # The CRM may have forgotten that page. The pass begins again.
                self._save(cursors=self.state.cursors | {kind: cursor | {"page": ""}})
            raise
        if self.fetcher.renews_layout(page.readings):
            return self.connector.changes(kind, since, cursor.get("page", ""))
        return page

    def _audit(self) -> None:
        """Reads the next few by id. That finds what no list shows, such as some deletions."""
        kind, after = self.state.cursors.get(_AUDIT, ("deal", 0))
        for _each in KINDS:
            links = self.connection.links.filter(kind=kind, pk__gt=after, record_id__isnull=False)
            rows = links.exclude(remote_id="").order_by("pk").values_list("pk", "remote_id")
            found = dict(rows[:IDS_A_CALL])
            self.fetcher.read(kind, found.values())
            following = KINDS[(KINDS.index(kind) + 1) % len(KINDS)]
            kind, after = (kind, max(found)) if len(found) == IDS_A_CALL else (following, 0)
            if found:
                break
        self._save(cursors=self.state.cursors | {_AUDIT: [kind, after]})

    def _read_the_unreadable(self) -> None:
        for kind in KINDS:
            links = self.connection.unreadable().filter(kind=kind).order_by("?")[:IDS_A_CALL]
            self.fetcher.read(kind, list(links.values_list("remote_id", flat=True)))

    def _read_histories(self) -> None:
        lacking = self.connection.links.filter(lacks_history=True).order_by("-record_id")
        while links := list(lacking[: self.connector.histories_a_call]):
            self._mind_the_time()
            if not self._is_affordable(budget.FOR_HISTORY):
                return
            moves = self.connector.histories([link.remote_id for link in links])
            store_histories(self.connection, links, moves)
            self._save()

    def _keep_pace(self) -> None:
        if (pause := budget.pause_after(self.state, self.connector.usage)) > budget.USUAL_PAUSE:
            self._set_due(self.began + pause)

    def _is_affordable(self, share: float = budget.FOR_THE_FIRST_SYNC) -> bool:
        return budget.allows(self.state, self.connector.usage, share)

    def _mind_the_time(self) -> None:
        if monotonic() > self.ends:
            raise _TurnIsOver

    def _set_due(self, moment: datetime) -> None:
        self._held().update(due_at=moment)

    def _save(self, **values: Any) -> None:
        if not self._held().update(leased_until=timezone.now() + LEASE, **values):
            raise _TurnIsOver
        vars(self.state).update(values)

    def _held(self) -> Any:
        return SyncState.across_companies.filter(pk=self.state.pk, lease=self.state.lease)
