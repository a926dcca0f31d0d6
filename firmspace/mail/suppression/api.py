from typing import Any

from django.http import HttpResponse
from ninja import Query, Status
from pydantic import Field

from firmspace.api import ApiRequest, Page, Paging, Routes, api_names, page
from firmspace.api.paging import refuse_unknown_filters
from firmspace.api.schemas import Shape
from firmspace.mail.models import Suppression
from firmspace.mail.suppression import service
from firmspace.mail.suppression.lookup import concerning

_shape = Shape(Suppression, {})
_WRITTEN = ["email", "reason", "note"]
_READ_ONLY = [
    *("id", "contact_id", "created_at", "created_by_id"),
    *("lifted_at", "lifted_by_id", "lifted_because"),
]
Shown: Any = _shape.output("Suppression", [*_READ_ONLY[:1], *_WRITTEN, *_READ_ONLY[1:]])
New: Any = _shape.input("NewSuppression", _WRITTEN, [], _READ_ONLY)


class SuppressionPage(Page[Shown]):
    pass


class SuppressionQuery(Paging):
    email: str = Field("", description="In any spelling. It also finds an erased address.")
    reason: Suppression.Reason | None = None
    lifted: bool = Field(False, description="List the lifted ones instead.")


routes = Routes("crm")


@routes.get("/suppressions", response=SuppressionPage)
def list_suppressions(request: ApiRequest, query: Query[SuppressionQuery]) -> Any:
    """The addresses that get no mail. `email` is empty if its contact was erased."""
    refuse_unknown_filters(request, query)
    rows = Suppression.objects.of(request.company).filter(lifted_at__isnull=not query.lifted)
    if query.reason:
        rows = rows.filter(reason=query.reason)
    if "email" in request.GET:
        rows = rows.filter(concerning(request.company, query.email))
    return page(rows, query)


@routes.post("/suppressions", response={201: Shown})
def create_suppressions(request: ApiRequest, body: New) -> Any:
    """Answers 409 if the address is suppressed for that reason already."""
    with api_names(Suppression):
        return Status(201, service.add(request.actor, **body.sent()))


@routes.get("/suppressions/{int:id}", response=Shown)
def get_suppressions(request: ApiRequest, id: int) -> Suppression:
    return Suppression.objects.of(request.company).get(pk=id, lifted_at=None)


@routes.delete("/suppressions/{int:id}", response={204: None})
def delete_suppressions(
    request: ApiRequest, id: int, lifted_because: str = "Lifted through the API."
) -> HttpResponse:
    """Lifts it. Who did so and why is kept, and listed with `lifted=true`."""
    service.lift(request.actor, get_suppressions(request, id), lifted_because)
    return HttpResponse(status=204)
