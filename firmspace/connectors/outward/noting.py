"""In a write's transaction: what the CRM must get of it. Other companies pay no query."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.connectors.mapping import Flat, RecordMapping
from firmspace.connectors.models import CrmConnection, Link, Outgoing
from firmspace.connectors.outward import fields
from firmspace.connectors.outward.fields import CARRIED, PARENTS
from firmspace.crm.models import Contact, Deal, Note, Stage, Task
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.events.publishing import Publication
from firmspace.events.records import Write
from firmspace.events.rows import insert_rows

WRITTEN = "written"  # in the event's data


def note(writes: Sequence[Write[Any]]) -> list[Publication]:
    """Of writes to one model. Returns the stored events, each of which needs a job."""
    by_company = defaultdict(list)
    for write in filter(_may_travel, writes):
        by_company[write.record.company_id].append(write)
    if not by_company:
        return []
    noted = []
    rows = CrmConnection.across_companies.filter(company__in=by_company)
    for connection in rows.select_related("state", "company"):
        with connection.company.locale():
            noted += _Noter(connection, by_company[connection.company_id]).note()
    return noted


def _may_travel(write: Write[Any]) -> bool:
    actor, record = write.actor, write.record
    if not actor.company.is_connected or actor.synced_from or actor.stays_here:
        return False
    if isinstance(record, Note):
        return write.old is None  # notes are never read, so an edit might overwrite one of theirs
    return type(record) in CARRIED.values() and fields.may_differ(record, write.changed())


class _Noter:
    def __init__(self, connection: CrmConnection, writes: Sequence[Write[Any]]) -> None:
        self.connection, self.writes, self.mapping = connection, writes, RecordMapping(connection)
        self.kind: str = writes[0].record._meta.model_name
        self.links: dict[tuple[str, int | None], Link] = {}
        self.new_links: list[Link] = []
        self.noted: list[Publication] = []
        self.rows: list[Outgoing] = []

    def note(self) -> list[Publication]:
        self._load(self.kind, [write.record.pk for write in self.writes])
        if not self.connection.write:
            self._keep_here()
            return []
        for name, kind in PARENTS.items():
            self._load(kind, [getattr(write.record, name, None) for write in self.writes])
        writes = [
            w for w in self.writes if (self.kind, w.record.pk) in self.links or self._joins(w)
        ]
        self._bring_customers([write for write in writes if isinstance(write.record, Deal)])
        for write in writes:
            self._add(write)
        insert_rows(self.new_links)
        insert_rows([event for _actor, event in self.noted])
        Outgoing.across_companies.bulk_create(self.rows)
        return self.noted

    def _load(self, kind: str, ids: Iterable[int | None]) -> None:
        rows = Link.across_companies.filter(kind=kind, record_id__in=set(ids) - {None})
        self.links |= {(kind, link.record_id): link for link in rows}

    def _joins(self, write: Write[Any]) -> bool:
        """Whether this write makes a record that the CRM lacks one of its own."""
        record, old = write.record, write.old
        if isinstance(record, Deal):
            came_from_here = old is None or old.stage_id not in self._their_stages
            return came_from_here and record.stage_id in self._their_stages
        is_on_their_deal = ("deal", getattr(record, "deal_id", None)) in self.links
        if isinstance(record, Task):
            is_loose = old is None and record.deal_id is None
            return is_loose or (is_on_their_deal and write.changes("deal_id"))
        if isinstance(record, Note):
            return is_on_their_deal or ("contact", record.contact_id) in self.links
        return old is None

    @cached_property
    def _their_stages(self) -> set[int]:
        """All in the CRM's pipelines. One that was added here fails later, and says why."""
        pipelines = self.connection.links.filter(kind="pipeline").values("record_id")
        stages = Stage.objects.of(self.connection.company_id).filter(pipeline__in=pipelines)
        return set(stages.values_list("pk", flat=True))

    def _bring_customers(self, writes: Sequence[Write[Deal]]) -> None:
        """A deal takes along a customer who is only here."""
        actors = {
            write.record.contact_id: write.actor
            for write in writes
            if write.record.contact_id
            and ("contact", write.record.contact_id) not in self.links
            and (write.changes("contact_id") or ("deal", write.record.pk) not in self.links)
        }
        rows = Contact.across_companies.filter(pk__in=actors).order_by("pk")
        contacts = list(rows.select_for_update(no_key=True))
        self._load("contact", actors)  # another deal may just have done so
        for contact in contacts:
            if ("contact", contact.pk) not in self.links:
                self._add(Write(actors[contact.pk], contact))

    def _add(self, write: Write[Any]) -> None:
        record, kind = write.record, write.record._meta.model_name
        values = fields.carried_values(record, self.mapping)
        if kind == "note":
            values |= {n: None for n, of in PARENTS.items() if (of, values[n]) not in self.links}
        if kind == "task" and write.old is None and record.assignee_stands_in:
            del values["assignee_id"]
        if is_new := (kind, record.pk) not in self.links:
            names = [name for name, value in values.items() if not fields.is_empty(value)]
            self._link(kind, record.pk)
        elif not (names := self._changed(write, values)):
            return
        link = self.links[kind, record.pk]
        if link.remote_id:  # else this write's job may be the one that creates it
            values = {name: values[name] for name in names}
        what = _("as a new record") if is_new else fields.labels(kind, names, self.mapping)
        event = self._event(
            write, {"values": values, "fields": names, "what": what, "is_new": is_new}
        )
        parents = {f"{of}_link": self.links.get((of, values.get(n))) for n, of in PARENTS.items()}
        self.noted.append((write.actor, event))
        self.rows.append(
            Outgoing(company_id=link.company_id, link=link, event=event, fields=names, **parents)
        )

    def _changed(self, write: Write[Any], values: Flat) -> list[str]:
        before = fields.carried_values(write.old, self.mapping)
        return [name for name in values if not fields.agree(name, values, before)]

    def _link(self, kind: str, pk: int) -> None:
        # Random, since ids come round again after a restore.
        link = Link(kind=kind, record_id=pk, marker=secrets.token_hex(8))
        link.company_id, link.connection = self.connection.company_id, self.connection
        self.links[kind, pk] = link
        self.new_links.append(link)

    def _event(self, write: Write[Any], written: Flat) -> Event:
        record = write.record
        job_id = None if write.actor.user else write.actor.job_id  # an undo is a person's write
        data = {WRITTEN: written | {"connection_id": self.connection.pk, "job_id": job_id}}
        is_deal, is_contact = isinstance(record, Deal), isinstance(record, Contact)
        return Event(
            company=write.actor.company,
            at=timezone.now(),
            type=catalogue.RECORD_WRITTEN.name,
            subject_type=record._meta.model_name,
            subject_id=record.pk,
            deal_id=record.pk if is_deal else getattr(record, "deal_id", None),
            contact_id=record.pk if is_contact else getattr(record, "contact_id", None),
            data=data | ({"deal": {"title": record.title}} if is_deal else {}),
            trace_id=write.actor.trace_id,
        )

    def _keep_here(self) -> None:
        """Of a read-only connection: one row for each record says in what it differs."""
        if not self.links:
            return
        kept = Outgoing.across_companies.filter(link__in=self.links.values(), event=None)
        names: dict[Link, list[str]] = {link: [] for link in self.links.values()}
        for row in kept.select_related("link"):
            names[row.link] += row.fields
        for write in self.writes:
            if link := self.links.get((self.kind, write.record.pk)):
                values = fields.carried_values(write.record, self.mapping)
                edited = {*names[link], *self._changed(write, values)}
                names[link] = sorted(n for n in edited if not fields.agree(n, values, link.seen))
        kept.delete()
        insert_rows(
            [
                Outgoing(company_id=link.company_id, link=link, fields=differing)
                for link, differing in names.items()
                if differing
            ]
        )
