"""HubSpot's CRM API, with a service key or the token of a private app."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from firmspace.connectors import remote
from firmspace.connectors.interface import IDS_A_CALL
from firmspace.connectors.remote import (
    Gone,
    Kind,
    Layout,
    Reading,
    RemoteMove,
    RemotePage,
    RemoteRecord,
)
from firmspace.connectors.vendors import markers
from firmspace.connectors.vendors.base import JsonConnector
from firmspace.connectors.vendors.client import ReplyShape
from firmspace.connectors.vendors.hubspot import paths, reading, scopes, shapes
from firmspace.connectors.vendors.hubspot.client import HubSpotClient
from firmspace.connectors.vendors.hubspot.paths import OBJECTS, PROPERTIES
from firmspace.connectors.vendors.hubspot.shapes import Many, Raw
from firmspace.connectors.vendors.hubspot.writing import HubSpotWriter
from firmspace.core.batches import batches
from firmspace.outbound.errors import CallFailed

PAGE = 200
# What each kind refers to, with HubSpot's number for that association.
ASSOCIATIONS: Mapping[Kind, Mapping[str, int]] = {
    "contact": {},
    "deal": {"contact": 3},
    "task": {"deal": 216},
    "note": {"deal": 214, "contact": 202},
}


class HubSpot(JsonConnector):
    name = "hubspot"
    label = HubSpotClient.label
    default_url = "https://api.hubapi.com"
    least_daily_budget = 250_000
    overlap = timedelta(minutes=5)  # its search lags behind its writes
    histories_a_call = 50
    client_class = HubSpotClient

    @classmethod
    def url_of(cls, web_url: str, kind: Kind, remote_id: str) -> str:
        type_id = {"contact": "0-1", "deal": "0-3"}.get(kind)
        return f"{web_url}/record/{type_id}/{remote_id}" if type_id else ""

    def check(self) -> remote.RemoteAccount:
        account = self._account()
        return remote.RemoteAccount(
            account.portal_id,
            f"HubSpot {account.portal_id}",  # the API tells no name
            f"https://{account.ui_domain}/contacts/{account.portal_id}",
            scopes.missing(self.client, scopes.TO_READ),
            scopes.missing(self.client, scopes.TO_WRITE),
        )

    def count(self, kind: Kind) -> int | None:
        return self._search(kind, [], ["hs_object_id"], 1).total

    def read_layout(self) -> Layout:
        found = self.client.get(Many[shapes.Pipeline], f"{paths.PIPELINES}/deals").results
        pipelines = map(reading.pipeline, sorted(found, key=lambda one: one.display_order))
        account = self._account()
        settings = {
            "currency": account.company_currency,
            "other_currencies": ",".join(account.additional_currencies),
        }
        return Layout(tuple(pipelines), tuple(self._owners()), self.read_fields(), settings)

    def read_fields(self) -> tuple[remote.RemoteField, ...]:
        fields = (
            reading.field(on, one)
            for on in ("deal", "contact")
            for one in self.client.get(Many[shapes.Property], f"{PROPERTIES}/{on}s").results
        )
        return tuple(filter(None, fields))

    def changes(self, kind: Kind, since: datetime | None, page: str = "") -> RemotePage:
        """Each page is a new search above the last id, as one search ends after 10,000 results."""
        filters = [("hs_object_id", "GT", page or "0")]
        if since:
            changed = "lastmodifieddate" if kind == "contact" else "hs_lastmodifieddate"
            filters.append((changed, "GTE", str(int(since.timestamp() * 1000))))
        found = self._search(kind, filters, self._properties(kind), PAGE)
        records, read_at = found.results, self.client.answered_at
        ids = [raw.id for raw in records]
        if ids != sorted(ids, key=lambda one: (len(one), one)):
            raise self.client.nonsense()  # going on from the last one would pass over others
        merged = [Gone(old, raw.id) for raw in records for old in raw.merged_ids]
        place = ids[-1] if ids and found.paging.next.after else ""
        return RemotePage((*self._readings(kind, records), *merged), place, read_at)

    def read(self, kind: Kind, ids: Sequence[str]) -> list[Reading]:
        if not ids:
            return []
        batch = self._batch(f"{kind}s", ids, self._properties(kind))
        found: dict[str, Reading] = {
            one: Gone(one)
            for error in batch.errors
            if error.category == "OBJECT_NOT_FOUND"
            for one in error.context.get("ids", [])
        }
        # Asked for a record that was merged, HubSpot answers with the one that remains.
        found |= {old: Gone(old, raw.id) for raw in batch.results for old in raw.merged_ids}
        found |= {one.id: one for one in self._readings(kind, batch.results)}
        return [found.get(one) or self.not_shown(one) for one in ids]

    def histories(self, deal_ids: Sequence[str]) -> Mapping[str, Sequence[RemoteMove]]:
        deals = self._batch("deals", deal_ids, ["dealstage"], ["dealstage"]).results
        by_stage = reading.statuses(self.layout)
        return {raw.id: reading.moves(raw, by_stage) for raw in deals if raw.id in deal_ids}

    def create(self, kind: Kind, values: Mapping[str, Any], marker: str) -> RemoteRecord:
        properties = HubSpotWriter(values, self.layout, self.zone, marker).properties(kind)
        if reading.MARKER in properties:
            self._add_marker_field(kind)
        associations = [
            {
                "to": {"id": values[f"{other}_id"]},
                "types": [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": number}],
            }
            for other, number in ASSOCIATIONS[kind].items()
            if values.get(f"{other}_id")
        ]
        filled = {name: value for name, value in properties.items() if value}
        body = {"properties": filled, "associations": associations}
        made = self.client.write(shapes.Identified, "POST", f"{OBJECTS}/{kind}s", body)
        with self.client.after_a_write():  # its reply has only some of the properties
            return self.written(self.read(kind, [made.id])[0])

    def update(self, kind: Kind, remote_id: str, values: Mapping[str, Any]) -> RemoteRecord:
        if properties := HubSpotWriter(values, self.layout, self.zone).properties(kind):
            path = f"{OBJECTS}/{kind}s/{remote_id}"
            self.client.write(ReplyShape, "PATCH", path, {"properties": properties})
        with self.client.after_a_write():
            for other in ASSOCIATIONS[kind]:
                if f"{other}_id" in values:
                    self._associate(kind, remote_id, other, values[f"{other}_id"])
            return self.written(self.read(kind, [remote_id])[0])

    def _associate(self, kind: Kind, remote_id: str, other: str, new: str) -> None:
        """The one that we show is replaced. Any others stay."""
        old = self._associated(kind, other, [remote_id]).get(remote_id, "")
        path = f"{OBJECTS}/{kind}s/{remote_id}/associations"
        if new and new != old:
            self.client.write(ReplyShape, "PUT", f"{path}/default/{other}s/{new}", None)
        if old and new != old:
            self.client.write(ReplyShape, "DELETE", f"{path}/{other}s/{old}", None)

    def _readings(self, kind: Kind, records: Sequence[Raw]) -> list[Reading]:
        if not records:
            return []
        ids = [raw.id for raw in records]
        associated = {f"{to}_id": self._associated(kind, to, ids) for to in ASSOCIATIONS[kind]}
        companies = self._company_names(records)

        def translate(raw: Raw, may_be_new: bool) -> Reading:
            fields = self.fields_of(kind)
            reader = reading.HubSpotReader(
                self.layout, fields, associated, companies, self.zone, may_be_new
            )
            return reader.read(kind, raw)

        return [self.reading(raw.id, partial(translate, raw)) for raw in records]

    def _associated(self, kind: Kind, other: str, ids: Sequence[str]) -> dict[str, str]:
        """Of several, the one with the lowest id: HubSpot promises no order."""
        path = f"{paths.ASSOCIATIONS}/{kind}s/{other}s/batch/read"
        found = self.client.ask(Many[shapes.Associations], path, {"inputs": _inputs(ids)})
        if any(error.category != "OBJECT_NOT_FOUND" for error in found.errors):
            raise self.client.nonsense()  # or a deal would seem to have lost its contact
        return {
            one.source.id: str(min(target.to_object_id for target in one.to))
            for one in found.results
            if one.to
        }

    def _company_names(self, records: Sequence[Raw]) -> dict[str, str]:
        unnamed = (raw.properties for raw in records if not raw.properties.get("company"))
        ids = sorted({str(one.get("associatedcompanyid") or "") for one in unnamed} - {""})
        return {
            raw.id: str(raw.properties.get("name") or "")
            for some in batches(ids, IDS_A_CALL)
            for raw in self._batch("companies", some, ["name"]).results
        }

    def _add_marker_field(self, kind: Kind) -> None:
        path = f"{PROPERTIES}/{kind}s"
        try:
            self.client.get(ReplyShape, f"{path}/{reading.MARKER}")
            return
        except CallFailed as failure:
            if failure.code != "not_found":
                raise
        names = {"name": reading.MARKER, "label": markers.FIELD_LABEL}
        body = {**names, "type": "string", "fieldType": "text", "groupName": f"{kind}information"}
        try:
            self.client.write(ReplyShape, "POST", path, body)
        except CallFailed as failure:
            if failure.code != "http_409":  # another worker was quicker
                raise markers.without_the_field(failure) from None

    def _search(
        self, kind: Kind, filters: Sequence[tuple[str, str, str]], properties: list[str], limit: int
    ) -> Many[Raw]:
        tests = [dict(zip(("propertyName", "operator", "value"), f, strict=True)) for f in filters]
        body = {
            "filterGroups": [{"filters": tests}] if tests else [],
            "sorts": ["hs_object_id"],
            "properties": properties,
            "limit": limit,
            "after": "0",
        }
        return self.client.ask(Many[Raw], f"{OBJECTS}/{kind}s/search", body)

    def _batch(
        self, objects: str, ids: Sequence[str], properties: list[str], history: Sequence[str] = ()
    ) -> Many[Raw]:
        body = {"inputs": _inputs(ids), "properties": properties, "propertiesWithHistory": history}
        return self.client.ask(Many[Raw], f"{OBJECTS}/{objects}/batch/read", body)

    def _properties(self, kind: Kind) -> list[str]:
        return [*reading.PROPERTIES[kind], *(field.key for field in self.fields_of(kind))]

    def _account(self) -> shapes.Portal:
        return self.client.get(shapes.Portal, paths.ACCOUNT)

    def _owners(self) -> Iterator[remote.RemoteOwner]:
        after = ""
        while True:
            found = self.client.get(Many[shapes.Owner], paths.OWNERS, limit=100, after=after)
            for one in found.results:
                name = f"{one.first_name} {one.last_name}".strip()
                yield remote.RemoteOwner(one.id, name or one.email, one.email)
            if not (after := found.paging.next.after):
                return


def _inputs(ids: Sequence[str]) -> list[dict[str, str]]:
    return [{"id": one} for one in ids]
