"""A record's stored changes in words, whichever way they were made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.admin.utils import display_for_field, unquote
from django.db.models import DateField, DecimalField, QuerySet
from django.http import HttpResponse
from django.template.response import TemplateResponse
from django.utils.formats import number_format
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from firmspace.companies.models import Company, User
from firmspace.events.models import Change
from firmspace.web.admin.scoped import ScopedAdmin


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    at: datetime
    author: str
    is_creation: bool
    fields: list[tuple[str, str, str]]  # label, before, after


class HistoryAdmin(ScopedAdmin):
    object_history_template = "admin/changes.html"

    def history_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        record = self.get_object_or_404(request, unquote(object_id))
        paginator = self.get_paginator(request, self.history_rows(record), self.list_per_page)
        page = paginator.get_page(request.GET.get("p"))
        context = self.admin_site.each_context(request) | {
            "title": _("History of “%(name)s”") % {"name": record},
            "opts": self.opts,
            "module_name": capfirst(self.opts.verbose_name_plural),
            "object": record,
            "page": page,
            "entries": self.history_entries(record, list(page)),
        }
        return TemplateResponse(request, str(self.object_history_template), context)

    def history_rows(self, record: Any) -> QuerySet:
        return changes_of(record)

    def history_entries(self, record: Any, rows: Sequence[Any]) -> Sequence[Any]:
        return entries(record, rows)


def changes_of(record: Any) -> QuerySet[Change]:
    company_id = record.pk if isinstance(record, Company) else record.company_id
    changes = Change.objects.of(company_id).order_by("-pk")
    return changes.filter(record_type=record._meta.model_name, record_id=record.pk)


def entries(record: Any, changes: Sequence[Change]) -> list[HistoryEntry]:
    fields = [f for f in record._meta.fields if f.editable or f.name == "secret_version"]
    names = {field: _names(field, changes) for field in fields if field.is_relation}
    people = User.objects.in_bulk({change.user_id for change in changes})

    def shown(field: Any, side: dict[str, Any]) -> str:
        value = side.get(field.attname)
        if value is None:
            return ""
        if field.is_relation:
            return str(names[field].get(value) or _("(deleted)"))
        return _in_words(field, value)

    def entry(change: Change) -> HistoryEntry:
        author = people.get(change.user_id or 0, _("The system"))
        if change.is_undo:
            author = _("%(person)s, undoing a rule's work") % {"person": author}
        elif change.job_id:
            author = _("A rule")
        rows = [(f.verbose_name, shown(f, change.before), shown(f, change.after)) for f in fields]
        changed = [row for row in rows if row[1] != row[2]]
        return HistoryEntry(change.at, str(author), change.kind == Change.Kind.CREATED, changed)

    return [entry(change) for change in changes]


def _names(field: Any, changes: Sequence[Change]) -> dict[int, Any]:
    ids = {side.get(field.attname) for change in changes for side in (change.before, change.after)}
    return dict(field.related_model._base_manager.in_bulk(ids - {None}))


def _in_words(field: Any, value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, dict):
        return ", ".join(f"{name}: {item}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(field, DecimalField):
        return number_format(field.to_python(value))
    if field.choices or isinstance(field, DateField):
        return str(display_for_field(field.to_python(value), field, ""))
    return str(value)
