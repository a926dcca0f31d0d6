"""Takes one write to the CRM: look, note what is about to go, call, and store the answer.

Every try begins with a look, so trying again never writes twice.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.connectors.calling import calling
from firmspace.connectors.interface import Connector
from firmspace.connectors.inward.reading import Fetcher
from firmspace.connectors.mapping import SERVICES, Flat, RecordMapping, Unmappable
from firmspace.connectors.models import CrmConnection, Link, Outgoing
from firmspace.connectors.outward import fields, settling
from firmspace.connectors.outward.fields import CARRIED, CONSENT, PARENTS, agree, is_empty
from firmspace.connectors.outward.noting import WRITTEN
from firmspace.connectors.remote import Kind, RemoteDeal, RemoteRecord
from firmspace.outbound.errors import CallFailed, ErrorClass

NOT_CARRIED = "not_carried"


@dataclass(frozen=True, slots=True)
class Arrived:
    """In words. Both are empty if the record, or all that was to be written, has gone."""

    carried: str = ""
    overruled: str = ""  # the fields whose value over there has won
    consent_stays_here: bool = False


def carry(connection: CrmConnection, event_id: int) -> Arrived:
    """Raises `CallFailed`, also if only some of the fields are over there."""
    rows = Outgoing.objects.of(connection.company_id).filter(event=event_id)
    if (row := rows.select_related("link", "event").first()) is None:
        return Arrived()
    try:
        with calling(connection) as connector:
            return _Carrier(connection, connector, row).carry()
    except CallFailed as failed:
        # The token is at fault and not this write, which therefore waits like the others.
        failed.probed |= failed.error_class == ErrorClass.PERMISSION
        raise


class _Carrier:
    def __init__(self, connection: CrmConnection, connector: Connector, row: Outgoing) -> None:
        assert row.event
        self.connection, self.connector, self.company = connection, connector, connection.company
        self.fetcher = Fetcher(connection, connector)
        self.link, self.event_id = row.link, row.event.pk
        self.tried_before = row.event.jobs.filter(tries__code=NOT_CARRIED).exists()
        self.kind = cast(Kind, row.link.kind)
        self.written = row.event.data[WRITTEN]
        self.values: Flat = self._with_live_parents(self.written["values"])
        self.obstacles: dict[str, str] = {}  # by field: why the CRM does not get it

    def carry(self) -> Arrived:
        if self.tried_before:  # a person may just have added the stage or the user that was missing
            self.fetcher.read_layout()
        if not self.link.remote_id:
            self._create()
        elif self.kind in SERVICES:
            self.fetcher.read(self.kind, [self.link.remote_id])
            self._update()
        return self._finish()

    def _create(self) -> None:
        values = {name: value for name, value in self.values.items() if not is_empty(value)}
        wanted, theirs = self._translated(values)
        # Without its stage or its parent it would be another record. An owner can follow.
        if missing := self.obstacles.keys() & {"stage_id", *PARENTS}:
            raise self._refusal(missing)
        if (since := self.link.sent_at) and self._found(since, self.link.sent or wanted):
            return self._update()
        if since and (left := since + self.connector.overlap - timezone.now()).total_seconds() > 0:
            message = _("%(crm)s does not show yet whether it has stored the record.")
            raise CallFailed(
                ErrorClass.TRANSIENT,
                "not_listed_yet",
                message % self._crm,
                retry_after=left,
                blames_dependency=False,
            )
        if self.kind == "task" and "deal_id" in theirs and "owner_id" not in theirs:
            [deal] = self.connector.read("deal", [theirs["deal_id"]])
            theirs |= {"owner_id": deal.owner_id} if isinstance(deal, RemoteDeal) else {}
        began = self._announce(wanted)
        try:
            self._store(self.connector.create(self.kind, theirs, self.link.marker), wanted)
        except CallFailed as failed:
            if failed.error_class != ErrorClass.UNKNOWN:
                self._links().filter(remote_id="").update(sent={}, sent_at=None)
                raise
            try:
                is_there = self._found(began, wanted)
            except CallFailed:
                is_there = False  # that this failed says nothing about the call before it
            if not is_there:
                raise

    def _found(self, since: datetime, sent: Flat) -> bool:
        """Whether an earlier call has stored it. What has changed since is news like any other."""
        theirs = self._translated(sent)[1]
        if (remote := self.connector.find(self.kind, theirs, self.link.marker, since)) is None:
            return False
        self._store(remote, sent, is_answer=False)
        return True

    def _update(self) -> None:
        with settling.locked(self.company, self.event_id) as (row, record):
            if row is None or record is None or self.kind not in SERVICES:
                return
            self.link = row.link
        if self.link.problem:
            message = _("Its counterpart in %(crm)s cannot be read.") % self._crm
            raise _not_carried(f"{message} {self.link.problem}")
        wanted, theirs = self._translated({n: self.values[n] for n in self._lacking(row)})
        if wanted:
            self._announce(wanted)
            self._store(self.connector.update(self.kind, self.link.remote_id, theirs), wanted)

    def _lacking(self, row: Outgoing) -> list[str]:
        return [name for name in row.fields if not agree(name, self.values, row.link.seen)]

    def _translated(self, values: Flat) -> tuple[Flat, dict[str, Any]]:
        """Those that the CRM can take, in our terms and in its own."""
        mapping, wanted = RecordMapping(self.connection), {}
        for name, value in values.items():
            try:
                if mapping.theirs(self.kind, {name: value}):
                    wanted[name] = value
                else:
                    self.obstacles[name] = _("%(crm)s no longer has this field.") % self._crm
            except Unmappable as error:
                self.obstacles[name] = str(error)
        return wanted, mapping.theirs(self.kind, wanted)

    def _announce(self, wanted: Flat) -> datetime:
        sent = {name: value for name, value in wanted.items() if name != CONSENT}
        self._links().update(sent=sent, sent_at=(now := timezone.now()))
        return now

    def _store(self, remote: RemoteRecord, sent: Flat, *, is_answer: bool = True) -> None:
        """What we wrote counts as seen, in the form that the CRM has given it."""
        try:
            theirs = RecordMapping(self.connection).ours(remote) if self.kind in SERVICES else sent
        except Unmappable:
            theirs = sent  # taking it in will name the problem
        with settling.locked(self.company, self.event_id) as (row, record):
            link = self._links().select_for_update(no_key=True).first()
            if link is None:
                return  # disconnected meanwhile
            before = self.link.seen or {n: v for n, v in theirs.items() if is_empty(v)}
            ignored = {n for n in sent if agree(n, theirs, before) and not agree(n, theirs, sent)}
            names = fields.with_kin(sent) if self.link.remote_id else set(theirs)
            known_at = link.remote_updated_at
            is_latest = known_at is None or known_at <= remote.updated_at
            if record and is_latest and self.kind in SERVICES:
                link.seen |= {name: theirs[name] for name in names & theirs.keys()}
                link.seen |= {} if is_answer else link.sent
                link.remote_updated_at = remote.updated_at
            link.remote_id, link.sent, link.sent_at = remote.id, {}, timezone.now()
            link.save()
            if is_answer:
                message = _("%(crm)s has not taken this value.") % self._crm
                self.obstacles |= dict.fromkeys(ignored - {CONSENT}, message)
            if row:
                self._book(row, sent.keys() - self.obstacles.keys())
                settling.align(self.company, link, record, names & fields.with_kin(self.values))
        if record and is_latest and self.kind in SERVICES:
            self.fetcher.take_in(self.kind, [remote])

    def _book(self, row: Outgoing, names: Collection[str]) -> None:
        row.fields = [name for name in row.fields if name not in names]
        row.save(update_fields=["fields"])
        settling.supersede(row, names)

    def _finish(self) -> Arrived:
        with settling.locked(self.company, self.event_id) as (row, record):
            if row is None:
                return Arrived()
            lacking = self._lacking(row) if record else []
            self._book(row, set(row.fields) - set(lacking))
            if not lacking:
                settling.align(self.company, row.link, record, self.values)
        if lacking:
            raise self._refusal(lacking)
        if record is None:
            return Arrived()
        if self.written["is_new"]:
            return Arrived(self.written["what"])
        # To have made the same change over there is no conflict.
        names = self.written["fields"]
        differing = [name for name in names if not agree(name, self.values, row.link.seen)]
        lost = [name for name in differing if name in row.overruled]
        is_kept = CONSENT in differing and CONSENT not in lost
        carried = [name for name in names if name not in lost and not (is_kept and name == CONSENT)]
        return Arrived(self._labels(carried), self._labels(lost), is_kept)

    def _with_live_parents(self, values: Flat) -> Flat:
        """One that has been deleted or merged since gives way to what the record has now."""
        record = CARRIED[self.kind].objects.of(self.company).filter(pk__in=[self.link.record_id])
        return values | {
            name: record.values_list(name, flat=True).first()
            for name, kind in PARENTS.items()
            if values.get(name)
            and not CARRIED[kind].objects.of(self.company).filter(pk=values[name]).exists()
        }

    def _refusal(self, names: Collection[str]) -> CallFailed:
        message = _("This did not reach %(crm)s: %(fields)s.")
        said = message % (self._crm | {"fields": self._labels(sorted(names))})
        reasons = dict.fromkeys(self.obstacles[name] for name in names if name in self.obstacles)
        return _not_carried(" ".join([said, *reasons]))

    def _labels(self, names: Collection[str]) -> str:
        return fields.labels(self.kind, names, RecordMapping(self.connection))

    def _links(self) -> Any:
        return Link.objects.of(self.company).filter(pk=self.link.pk)

    @property
    def _crm(self) -> dict[str, Any]:
        return {"crm": self.connection}


def _not_carried(message: str) -> CallFailed:
    return CallFailed(ErrorClass.VALIDATION, NOT_CARRIED, message, blames_dependency=False)
