"""One readable file, made from the same places that erasing goes through."""

import json
from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string

from firmspace.billing.models import Payment
from firmspace.privacy.places import PLACES
from firmspace.privacy.subject import Subject

_STAFF = {"owner"}  # keys in an event's data that describe one of us, and not the contact


def export(subject: Subject) -> HttpResponse:
    # An incident is left out, since its message may quote any of the people that it concerns.
    found = [place.rows_about(subject) for place in PLACES if place.label != "rules.Incident"]
    found.append(subject.rows(Payment).filter(document__in=subject.records["document"]))
    sections = [
        (rows.model._meta.verbose_name_plural, [list(_facts(row)) for row in rows])
        for rows in found
        if rows
    ]
    page = render_to_string("privacy/export.html", {"subject": subject, "sections": sections})
    disposition = f'attachment; filename="contact-{subject.pk}.html"'
    return HttpResponse(
        page, headers={"Content-Disposition": disposition, "Cache-Control": "no-store"}
    )


def _facts(row: Any) -> Iterator[tuple[str, Any]]:
    for field in row._meta.fields:
        value = getattr(row, field.attname)
        if field.is_relation or (field.name.endswith("_id") and field.name != "external_id"):
            continue
        if field.name == "before" and getattr(row, "record_type", "") == "variable":
            continue  # what it held before is about someone else
        if isinstance(value, dict):
            value = {key: item for key, item in value.items() if key not in _STAFF}
        if value in (None, "", {}, []):
            continue
        if isinstance(value, dict | list):
            value = json.dumps(value, ensure_ascii=False, indent=2)
        elif field.choices:
            value = getattr(row, f"get_{field.name}_display")()
        yield field.verbose_name, value
