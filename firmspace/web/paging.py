"""Paging through a list. `parts/pagination.html` turns the pages."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest


def page_of(request: HttpRequest, rows: Any, parameter: str = "page", size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get(parameter))
