"""The price list. Everyone reads it, and admins keep it."""

from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from firmspace.billing.models import Product
from firmspace.billing.pricelist.importing import PriceListPlan
from firmspace.billing.pricelist.reading import COLUMNS, label_of
from firmspace.billing.pricelist.service import line_for, products
from firmspace.companies.models import Company, Role
from firmspace.core import formats
from firmspace.core.money import decimals_of, with_decimals
from firmspace.core.numbers import page_language, written
from firmspace.core.search import LONGEST_SEARCH, matching
from firmspace.core.text import one_line, storable
from firmspace.pages.deleting import confirm_and_delete
from firmspace.pages.forms.products import PriceListForm, ProductForm
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import refusals_shown_in
from firmspace.web.paging import page_of
from firmspace.web.spreadsheets import csv_download, number_cell

SUGGESTED = 20
PREVIEWED = 100


def _found(request: MemberRequest) -> QuerySet[Product]:
    rows = Product.objects.of(request.company).order_by("code")
    return matching(rows, request.GET.get("q", ""), "code", "text")


def _shown(value: Any, name: str, company: Company) -> str:
    if name == "unit_price":
        return formats.money(value, formats.as_read(company), exact=True)
    if name == "tax_rate":
        return formats.number(value, formats.as_read(company))
    return (_("yes") if value else _("no")) if name == "active" else str(value)


def _row(product: Product, company: Company) -> dict[str, Any]:
    numbers = {n: _shown(getattr(product, n), n, company) for n in ("unit_price", "tax_rate")}
    return {"product": product, **numbers}


@requires(Role.MEMBER)
def listing(request: MemberRequest) -> HttpResponse:
    page = page_of(request, _found(request))
    rows = [_row(product, request.company) for product in page]
    return render(request, "products/list.html", {"page": page, "rows": rows})


@requires(Role.MEMBER)
def choices(request: MemberRequest) -> HttpResponse:
    """For products.js. The entry with the very code comes first, however many others fit."""
    code = one_line(storable(request.GET.get("q", "")), LONGEST_SEARCH)
    offered = _found(request).filter(active=True)
    found = dict.fromkeys([*offered.filter(code=code), *offered[:SUGGESTED]])
    return JsonResponse({"products": [_choice(product, request.company) for product in found]})


def _choice(product: Product, company: Company) -> dict[str, Any]:
    with company.locale():
        line = line_for(product, Decimal(1), company.currency)
    typed = {n: written(Decimal(line[n]), page_language()) for n in ("unit_price", "tax_rate")}
    label = f"{one_line(product.text, 80)} · {_shown(product.unit_price, 'unit_price', company)}"
    return {"code": product.code, "label": label, "line": line | typed}


@requires(Role.ADMIN)
def edit(request: MemberRequest, pk: int | None = None) -> HttpResponse:
    form = ProductForm(request, instance=None if pk is None else own_record(request, Product, pk))
    if product := form.submit():
        messages.success(request, _("“%(code)s” is saved.") % {"code": product})
        return redirect("products")
    return render(request, "products/edit.html", {"form": form})


@requires(Role.ADMIN)
def delete(request: MemberRequest, pk: int) -> HttpResponse:
    product = own_record(request, Product, pk)
    return confirm_and_delete(request, products, product, "products/delete.html", "/products/")


@requires(Role.ADMIN)
def upload(request: MemberRequest) -> HttpResponse:
    form = PriceListForm(request)
    if (plan := form.plan()) and form.is_confirmed:
        with refusals_shown_in(form):
            plan.carry_out(request.actor)
            message = _("Imported. New: %(new)d. Changed: %(changed)d. Rows left out: %(left)d.")
            counts = {"new": len(plan.new), "changed": len(plan.changes)}
            messages.success(request, message % (counts | {"left": len(plan.rejected)}))
            return redirect("products")
    context = {"form": form, **(_preview(plan, request.company) if plan else {})}
    return render(request, "products/import.html", context)


def _preview(plan: PriceListPlan, company: Company) -> dict[str, Any]:
    changes = [
        (entry, label_of(name), *(_shown(v, name, company) for v in (getattr(entry, name), new)))
        for entry, values in plan.changes[:PREVIEWED]
        for name, new in values.items()
    ]
    rows = [_row(product, company) for product in plan.new[:PREVIEWED]]
    return {"plan": plan, "rows": rows, "changes": changes, "limit": PREVIEWED}


@requires(Role.ADMIN)
def export(request: MemberRequest) -> HttpResponse:
    decimals = decimals_of(request.company.currency)
    rows = (
        (
            *(product.code, product.text),
            number_cell(with_decimals(product.unit_price, decimals)),
            number_cell(product.tax_rate.normalize()),
            *(product.unit, _shown(product.active, "active", request.company)),
        )
        for product in Product.objects.of(request.company).order_by("code")
    )
    return csv_download("price-list.csv", [map(label_of, COLUMNS), *rows])
