"""Pipedrive's API: version 2, and version 1 for what only that has.

A call's `cost` is its price in the tokens of Pipedrive's daily budget.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any, TypeVar

from django.utils.text import slugify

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
from firmspace.connectors.vendors.client import Client, LimitHeaders
from firmspace.connectors.vendors.pipedrive import reading, shapes
from firmspace.connectors.vendors.pipedrive.shapes import Many, One, Raw
from firmspace.connectors.vendors.pipedrive.writing import PipedriveWriter
from firmspace.core.batches import batches
from firmspace.outbound.errors import CallFailed

T = TypeVar("T")
PAGE = 500
PATHS = {
    "contact": "/api/v2/persons",
    "deal": "/api/v2/deals",
    "task": "/api/v2/activities",
    "note": "/v1/notes",
}
FIELDS: Mapping[Any, str] = {"deal": "/api/v2/dealFields", "contact": "/api/v2/personFields"}
ORGANISATIONS = "/api/v2/organizations"
EVERY_STATUS = "open,won,lost,deleted"


class PipedriveClient(Client):
    label = "Pipedrive"
    burst_window = timedelta(seconds=2)
    limit_headers = LimitHeaders(
        "X-RateLimit-Limit",
        "X-RateLimit-Remaining",
        "X-Daily-RateLimit-Token-Limit",
        "X-Daily-RateLimit-Token-Remaining",
    )

    def credentials(self) -> Mapping[str, str]:
        return {"x-api-token": self.token}


class Pipedrive(JsonConnector):
    name = "pipedrive"
    label = PipedriveClient.label
    default_url = "https://api.pipedrive.com"
    least_daily_budget = 30_000
    client_class = PipedriveClient

    @classmethod
    def url_of(cls, web_url: str, kind: Kind, remote_id: str) -> str:
        page = {"deal": "deal", "contact": "person"}.get(kind)
        return f"{web_url}/{page}/{remote_id}" if page else ""

    def check(self) -> remote.RemoteAccount:
        """A token has no scopes. It may do what its user may."""
        me = self._me()
        lacks = () if any(access.app == "sales" for access in me.access) else ("deals",)
        web_url = f"https://{slugify(me.company_domain)}.pipedrive.com"
        return remote.RemoteAccount(me.company_id, me.company_name, web_url, lacks)

    def count(self, kind: Kind) -> int | None:
        if kind != "deal":
            return None
        return self.client.get(One[shapes.Summary], "/v1/deals/summary", cost=40).data.total_count

    def read_layout(self) -> Layout:
        stages = _in_order(self._all(Many[shapes.Stage], "/api/v2/stages", 5))
        pipelines = tuple(
            remote.RemotePipeline(
                one.id,
                one.name,
                tuple(remote.RemoteStage(s.id, s.name) for s in stages if s.pipeline_id == one.id),
            )
            for one in _in_order(self._all(Many[shapes.Pipeline], "/api/v2/pipelines", 5))
        )
        users = self.client.get(Many[shapes.User], "/v1/users", cost=20).data
        owners = tuple(remote.RemoteOwner(user.id, user.name, user.email) for user in users)
        settings = {"currency": self._me().default_currency, "campaigns": self._campaigns()}
        return Layout(pipelines, owners, self.read_fields(), settings)

    def read_fields(self) -> tuple[remote.RemoteField, ...]:
        return tuple(
            remote.RemoteField(
                on,
                field.field_code,
                field.field_name,
                reading.FIELD_KINDS[field.field_type],
                {option.id: option.label for option in field.options},
                field.field_type,
            )
            for on, path in FIELDS.items()
            for field in self._all(Many[shapes.FieldDefinition], path, 10)
            if field.is_custom_field
            and field.field_type in reading.FIELD_KINDS
            and field.field_name != markers.FIELD_LABEL
        )

    def changes(self, kind: Kind, since: datetime | None, page: str = "") -> RemotePage:
        """In the order of the ids, which no edit can change while we are paging."""
        query: dict[str, Any] = {"sort_by": "id", "cursor": page, "cost": 10, **self._extras(kind)}
        if kind == "note":
            query = {"sort": "id ASC", "start": page, "cost": 20}
        if since:
            query["updated_since"] = f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        if since and kind == "deal":
            query["status"] = EVERY_STATUS
        found = self.client.get(Many[Raw], PATHS[kind], limit=PAGE, **query)
        more, read_at = found.additional_data, self.client.answered_at
        place = more.next_cursor or more.pagination.next_start
        return RemotePage(tuple(self._readings(kind, found.data)), place, read_at)

    def read(self, kind: Kind, ids: Sequence[str]) -> list[Reading]:
        found: dict[str, Reading] = {}
        lists = [] if kind == "note" else [(PATHS[kind], 10)]
        extras = self._extras(kind)
        if kind == "deal":
            lists.append((f"{PATHS[kind]}/archived", 20))
            extras["status"] = EVERY_STATUS
        for path, cost in lists:
            if len(wanted := [one for one in ids if one not in found]) > 1:
                query = {"ids": ",".join(wanted), "limit": PAGE, **extras}
                listed = self.client.get(Many[Raw], path, cost=cost, **query).data
                found |= {one.id: one for one in self._readings(kind, listed)}
        # A list also leaves out what the token may not see, so absence proves nothing.
        confirm = cache(self._me)
        return [found.get(one) or self._read_one(kind, one, confirm) for one in ids]

    def histories(self, deal_ids: Sequence[str]) -> Mapping[str, Sequence[RemoteMove]]:
        return {
            deal.id: reading.moves(
                deal, self._all(Many[shapes.Change], f"/v1/deals/{deal.id}/changelog", 20)
            )
            for deal in self.read("deal", deal_ids)
            if isinstance(deal, remote.RemoteDeal)
        }

    def create(self, kind: Kind, values: Mapping[str, Any], marker: str) -> RemoteRecord:
        given = {name: value for name, value in values.items() if value not in (None, "")}
        body = PipedriveWriter(given, self.layout, self.zone, marker=marker).body(kind)
        if kind in FIELDS:
            body.setdefault("custom_fields", {})[self._marker_field(kind)] = markers.stamp(marker)
        return self._write(kind, "POST", PATHS[kind], body | self._organisation(given))

    def update(self, kind: Kind, remote_id: str, values: Mapping[str, Any]) -> RemoteRecord:
        stored = cache(lambda: self._get(kind, remote_id).content)
        body = PipedriveWriter(values, self.layout, self.zone, stored).body(kind)
        method = "PUT" if kind == "note" else "PATCH"
        path = f"{PATHS[kind]}/{remote_id}"
        return self._write(kind, method, path, body | self._organisation(values))

    def _write(self, kind: Kind, method: str, path: str, body: object) -> RemoteRecord:
        raw = self.client.write(One[Raw], method, path, body, 10 if kind == "note" else 5).data
        with self.client.after_a_write():
            if self._extras(kind):  # which the reply to a write leaves out
                raw = self._get(kind, raw.id)
            return self.written(self._readings(kind, [raw])[0])

    def _get(self, kind: Kind, remote_id: str) -> Raw:
        query: dict[str, Any] = {"cost": 2 if kind == "note" else 1, **self._extras(kind)}
        return self.client.get(One[Raw], f"{PATHS[kind]}/{remote_id}", **query).data

    def _read_one(self, kind: Kind, remote_id: str, confirm: Callable[[], object]) -> Reading:
        try:
            raw = self._get(kind, remote_id)
        except CallFailed as failure:
            if failure.code not in ("not_found", "http_403"):
                raise
            confirm()  # that the refusal is about this record, and not the address or the token
            return Gone(remote_id) if failure.code == "not_found" else self.not_shown(remote_id)
        return self._readings(kind, [raw])[0]

    def _readings(self, kind: Kind, records: Sequence[Raw]) -> list[Reading]:
        names = self._organisation_names(records) if kind == "contact" else {}

        def translate(raw: Raw, may_be_new: bool) -> Reading:
            reader = reading.PipedriveReader(self.fields_of(kind), names, self.zone, may_be_new)
            return reader.read(kind, raw)

        return [self.reading(raw.id, partial(translate, raw)) for raw in records]

    def _organisation_names(self, people: Sequence[Raw]) -> dict[str, str]:
        given = (person.content.get("org_id") for person in people)
        ids = sorted({str(one) for one in given if isinstance(one, int)})
        names: dict[str, str] = {}
        for some in batches(ids, IDS_A_CALL):
            found = self.client.get(Many[shapes.Named], ORGANISATIONS, cost=10, ids=",".join(some))
            names |= {one.id: one.name for one in found.data}
        return names

    def _organisation(self, values: Mapping[str, Any]) -> dict[str, int | None]:
        """Ours is a name, and theirs a record, which is made if there is none of that name."""
        if not (name := values.get("organisation")):
            return {"org_id": None} if "organisation" in values else {}
        query = {"term": name, "fields": "name", "exact_match": "true"}
        hits = self.client.get(One[shapes.Hits], f"{ORGANISATIONS}/search", cost=20, **query)
        if hits.data.items:
            return {"org_id": int(hits.data.items[0].item.id)}
        made = self.client.write(One[shapes.Named], "POST", ORGANISATIONS, {"name": name}, 5)
        return {"org_id": int(made.data.id)}

    def _marker_field(self, kind: Kind) -> str:
        for field in self._all(Many[shapes.FieldDefinition], FIELDS[kind], 10):
            if field.field_name == markers.FIELD_LABEL:
                return field.field_code
        body = {"field_name": markers.FIELD_LABEL, "field_type": "varchar"}
        try:
            made = self.client.write(One[shapes.FieldDefinition], "POST", FIELDS[kind], body, 5)
        except CallFailed as failure:
            raise markers.without_the_field(failure) from None
        return made.data.field_code

    def _me(self) -> shapes.Me:
        return self.client.get(One[shapes.Me], "/v1/users/me", cost=2).data

    def _campaigns(self) -> str:
        """Only an account with that add-on keeps consent, and only there may we ask for it."""
        try:
            query: dict[str, Any] = {"limit": 1, "include_fields": "marketing_status"}
            self.client.get(Many[Raw], PATHS["contact"], cost=10, **query)
        except CallFailed as failure:
            if failure.code in ("http_400", "http_403"):
                return ""
            raise
        return "on"

    def _extras(self, kind: Kind) -> dict[str, Any]:
        has_consent = kind == "contact" and self.layout.settings.get("campaigns")
        return {"include_fields": "marketing_status"} if has_consent else {}

    def _all(self, shape: type[Many[T]], path: str, cost: int) -> Iterator[T]:
        cursor = ""
        while True:
            found = self.client.get(shape, path, cost=cost, limit=PAGE, cursor=cursor)
            yield from found.data
            if not (cursor := found.additional_data.next_cursor):
                return


P = TypeVar("P", bound=shapes.Pipeline)


def _in_order(found: Iterator[P]) -> list[P]:
    return sorted((one for one in found if not one.is_deleted), key=lambda one: one.order_nr)
