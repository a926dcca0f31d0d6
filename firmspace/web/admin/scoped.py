from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.exceptions import BadRequest
from django.db.models import Model, QuerySet
from django.http import Http404, HttpResponse
from django.utils.functional import Promise
from django.utils.text import capfirst

from firmspace.companies.models import Company, Role
from firmspace.core import formats
from firmspace.core.columns import MoneyField
from firmspace.core.ids import is_id
from firmspace.web.access import holds
from firmspace.web.forms import TouchedForm, choosable

_KINDS = ("exact", "isnull", "gte", "lt")  # of the filters for choices, booleans and dates


class CompanyFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: Any, model_admin: Any) -> list[Any]:
        return [(row.pk, str(row)) for row in choosable(field.related_model, request.company)]

    def has_output(self) -> bool:
        """Django would hide a filter with one choice, and then ignore a link that uses it."""
        return bool(self.lookup_choices or self.used_parameters)


class Autocomplete(AutocompleteSelect):
    def optgroups(self, name: str, value: Any, attrs: Any = None) -> Any:
        """Django would look up even a value that the form has just refused."""
        return super().optgroups(name, [pk for pk in value if is_id(pk)], attrs)


def _money_column(field: MoneyField, company: Company) -> Callable[[Model], str | None]:
    @admin.display(description=field.verbose_name, ordering=field.name)
    def money(record: Model) -> str | None:
        amount = getattr(record, field.name)
        return None if amount is None else formats.money(amount, formats.as_read(company))

    return money


class ScopedAdmin(admin.ModelAdmin):
    """Lists, dropdowns, filters and searches that see only the request's company."""

    form: Any = TouchedForm
    allowed: tuple[str, ...] = ("add", "change", "delete")  # besides looking
    list_title: Promise | str = ""  # in place of the model's plural
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: Any) -> QuerySet:
        rows = choosable(self.model, request.company)
        return rows.order_by(*ordering) if (ordering := self.get_ordering(request)) else rows

    def get_object_or_404(self, request: Any, pk: object) -> Any:
        """`pk` is whatever the address holds."""
        if (record := self.get_object(request, str(pk))) is None:
            raise Http404
        return record

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> QuerySet:
        return choosable(db_field.related_model, request.company)

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **options: Any) -> Any:
        if db_field.name in self.autocomplete_fields:
            options["widget"] = Autocomplete(db_field, self.admin_site)
        return super().formfield_for_foreignkey(db_field, request, **options)

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **options)  # a new class each time
        form.request = request
        return form

    def get_list_display(self, request: Any) -> list[Any]:
        """Django would print every amount with three decimals, and without its currency."""
        amounts = {f.name: f for f in self.opts.fields if isinstance(f, MoneyField)}
        return [
            _money_column(amounts[name], request.company) if name in amounts else name
            for name in self.list_display
        ]

    def get_list_filter(self, request: Any) -> list[Any]:
        relations = [field.name for field in self.opts.fields if field.is_relation]
        return [(f, CompanyFilter) if f in relations else f for f in self.list_filter]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Only what the filters offer: any other lookup could spell out a column that is hidden."""
        name, _, kind = lookup.partition("__")
        if name not in self.list_filter:
            return False
        if kind == "id__exact":
            return is_id(value)
        return kind in (("isnull",) if self.opts.get_field(name).is_relation else _KINDS)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        if not all(map(is_id, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            raise BadRequest("The selection is not a list of ids.")
        context = {"title": self.get_list_title(), **(extra_context or {})}
        return super().changelist_view(request, context)

    def get_list_title(self) -> str:
        return str(self.list_title or capfirst(self.opts.verbose_name_plural))

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def has_view_permission(self, request: Any, obj: Model | None = None) -> bool:
        return holds(request, Role.ADMIN)

    has_module_permission = has_view_permission

    def has_add_permission(self, request: Any) -> bool:
        return "add" in self.allowed and holds(request, Role.ADMIN)

    def has_change_permission(self, request: Any, obj: Model | None = None) -> bool:
        return "change" in self.allowed and holds(request, Role.ADMIN)

    def has_delete_permission(self, request: Any, obj: Model | None = None) -> bool:
        return "delete" in self.allowed and holds(request, Role.ADMIN)

    def _keep_no_log(self, *args: Any, **kwargs: Any) -> Any:
        """Django's log knows no companies, and misses every write that is made elsewhere."""

    log_addition = log_change = log_deletions = _keep_no_log
