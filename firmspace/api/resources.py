"""A model, and the service that writes it, as a collection of the HTTP API."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Query, Status
from pydantic import Field, create_model

from firmspace.api import ApiRequest, Page, Paging, Problem, Routes, api_names, page
from firmspace.api.paging import refuse_unknown_filters
from firmspace.api.schemas import Shape, Types
from firmspace.core.scoping import CompanyOwned
from firmspace.core.text import is_storable
from firmspace.events.records import Records


class Resource:
    """Declare a subclass, and `mount` it on `Routes`; `firmspace.crm.api` has examples.

    With a `service` it takes GET and POST, and GET, PATCH and DELETE by id. With only a `model`
    it is read-only. Fields are named as in `Shape`.
    """

    path: ClassVar[str]
    title: ClassVar[str] = ""  # of its schemas, if not the model's name
    model: ClassVar[type[CompanyOwned]]
    service: ClassVar[Records | None] = None

    fields: ClassVar[Sequence[str]] = ()  # read and written
    read_only: ClassVar[Sequence[str]] = ()
    write_only: ClassVar[Sequence[str]] = ()
    shown_once: ClassVar[Sequence[str]] = ()  # in the reply to POST only
    optional: ClassVar[Sequence[str]] = ()  # the model requires them, but the service fills them in
    filters: ClassVar[Sequence[str]] = ()
    upserts: ClassVar[bool] = False  # takes PUT by `external_id`
    types: ClassVar[Types] = {}
    description: ClassVar[str] = ""  # Markdown, shown at POST and PATCH

    def rows(self, request: ApiRequest) -> QuerySet:
        """What this token can reach."""
        return self._model.objects.of(request.company)

    def create(self, request: ApiRequest, values: dict[str, Any]) -> Any:
        assert self.service
        return self.service.create(request.actor, **values)

    def update(self, request: ApiRequest, record: Any, values: dict[str, Any]) -> Any:
        assert self.service
        return self.service.update(request.actor, record, **values)

    def amend(self, request: ApiRequest, records: Sequence[Any]) -> None:
        """Set on a reply's records what is no field of theirs."""

    def __init__(self) -> None:
        self._model = self.service.model if self.service else self.model
        self._shape = Shape(self._model, self.types)
        self._title = self.title or self._model.__name__
        self._shown = ["id", *self.fields, *self.read_only]
        self.output: Any = self._shape.output(self._title, self._shown)

    def find(self, request: ApiRequest, pk: int) -> Any:
        return self._joined(request).get(pk=pk)

    def mount(self, routes: Routes) -> None:
        self._mount_reads(routes)
        if self.service:
            self._mount_writes(routes, self.service)

    def _amended(self, request: ApiRequest, record: Any) -> Any:
        self.amend(request, [record])
        return record

    def _joined(self, request: ApiRequest) -> QuerySet:
        related = {name.rpartition(".")[0].replace(".", "__") for name in self._shown} - {""}
        return self.rows(request).select_related(*related) if related else self.rows(request)

    def _mount_reads(self, routes: Routes) -> None:
        lookups = {name.rpartition(".")[2]: name for name in self.filters}
        filters: dict[str, Any] = {
            key: (self._shape.filter_type(name), Field(None)) for key, name in lookups.items()
        }
        schema = create_model(f"{self._title}Query", __base__=Paging, **filters)

        def list_(request: ApiRequest, query: Any) -> Any:
            refuse_unknown_filters(request, query)
            wanted = {
                name.replace(".", "__"): getattr(query, key)
                for key, name in lookups.items()
                if key in request.GET
            }
            found = page(self._joined(request).filter(**wanted), query)
            self.amend(request, found["items"])
            return found

        def get(request: ApiRequest, id: int) -> Any:
            return self._amended(request, self.find(request, id))

        list_.__annotations__["query"] = Query[schema]  # type: ignore[misc,valid-type]
        listing = create_model(f"{self._title}List", __base__=Page[self.output])  # type: ignore[name-defined]
        self._add(routes, "list", list_, listing)
        self._add(routes, "get", get, self.output)

    def _mount_writes(self, routes: Routes, service: Records) -> None:
        def create(request: ApiRequest, body: Any) -> Any:
            with api_names(self._model):
                return self._amended(request, self.create(request, body.sent()))

        def update(request: ApiRequest, id: int, body: Any) -> Any:
            with api_names(self._model):
                record = self.update(request, self.find(request, id), body.sent())
            return self._amended(request, record)

        def delete(request: ApiRequest, id: int) -> HttpResponse:
            with api_names(self._model):
                service.delete(request.actor, self.find(request, id))
            return HttpResponse(status=204)

        shape, title, created = self._shape, self._title, self.output
        written = [*self.fields, *self.write_only]
        ignored = ["id", *self.read_only, *self.shown_once]
        create.__annotations__["body"] = shape.input(f"New{title}", written, self.optional, ignored)
        update.__annotations__["body"] = shape.input(f"{title}Changes", written, written, ignored)
        if self.shown_once:
            created = shape.output(f"Created{title}", [*self._shown, *self.shown_once])
        self._add(routes, "create", create, {201: created}, self.description)
        self._add(routes, "update", update, self.output, self.description)
        self._add(routes, "delete", delete, {204: None})
        if self.upserts:
            self._mount_upsert(routes, service, update.__annotations__["body"])

    def _mount_upsert(self, routes: Routes, service: Records, changes: Any) -> None:
        def upsert(request: ApiRequest, external_id: str, body: Any) -> Any:
            """Changes what is sent, or creates the record (201) if no other has this id."""
            values = {"external_id": external_id} | body.sent()
            is_clean = is_storable(external_id) and external_id == external_id.strip()
            if not is_clean or values["external_id"] != external_id:
                message = "Give one external id, without NUL and without spaces around it."
                raise Problem(422, message, fields={"external_id": "invalid"})
            with api_names(self._model):
                record, is_new = service.upsert(request.actor, "external_id", **values)
            return Status(201 if is_new else 200, self._amended(request, record))

        upsert.__annotations__["body"], upsert.__name__ = changes, f"upsert_{self.path}"
        path = f"/{self.path}/external/{{path:external_id}}"
        routes.put(path, response={200: self.output, 201: self.output})(upsert)

    def _add(
        self,
        routes: Routes,
        verb: Literal["list", "get", "create", "update", "delete"],
        view: Callable[..., Any],
        response: Any,
        description: str = "",
    ) -> None:
        method = {"create": "POST", "update": "PATCH", "delete": "DELETE"}.get(verb, "GET")
        view.__name__ = f"{verb}_{self.path}".replace("-", "_")
        routes.api_operation(
            [method],
            f"/{self.path}" if verb in ("list", "create") else f"/{self.path}/{{int:id}}",
            response=response,
            summary=f"{verb.title()} {self.path}",
            description=description,
        )(view)
