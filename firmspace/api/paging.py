from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field

from firmspace.api.errors import Problem
from firmspace.core.validation import MAX_ID

MAX_LIMIT = 1000

T = TypeVar("T")


class Paging(BaseModel):
    limit: int = Field(200, ge=0, le=MAX_LIMIT)
    offset: int = Field(0, ge=0, le=MAX_ID - MAX_LIMIT)


class Page(BaseModel, Generic[T]):
    items: list[T]
    count: int = Field(description="Of all pages together.")


def page(rows: QuerySet, paging: Paging) -> dict[str, Any]:
    rows = rows if rows.ordered else rows.order_by("pk")
    items = list(rows[paging.offset : paging.offset + paging.limit])
    return {"items": items, "count": rows.count()}


def refuse_unknown_filters(request: HttpRequest, query: Paging) -> None:
    """A mistyped filter must not look like a filter that everything passes."""
    known = type(query).model_fields
    if unknown := sorted(request.GET.keys() - known.keys()):
        message = f"This list takes only {', '.join(known)}."
        raise Problem(422, message, fields=dict.fromkeys(unknown, "unknown_filter"))
