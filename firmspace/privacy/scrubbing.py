"""Rewrites rows in place. It goes round the services, which would record what it removes."""

from hashlib import sha256
from typing import Any

from django.db.models import JSONField

from firmspace.billing.models import Document
from firmspace.companies.models import Variable
from firmspace.events.models import Change, Event, OnceKey
from firmspace.privacy.places import PLACES, Place
from firmspace.privacy.subject import ISSUED_INVOICE, Subject
from firmspace.privacy.wording import ERASED

_BY_RECORD_TYPE = {place.label.partition(".")[2].lower(): place for place in PLACES}
_ABOUT_THE_DEAL = ("deal", "stage", "owner")
_ABOUT_THE_PERSON = ("customer", "data", "message")  # the next step of a sequence inherits these


def scrub_everywhere(subject: Subject) -> None:
    _wipe_variables(subject)
    for place in PLACES:
        theirs = set(place.rows_about(subject).values_list("pk", flat=True))
        rows = subject.rows(place.model)
        if place.model is Document:
            rows = rows.exclude(ISSUED_INVOICE)
        edits = [
            (row.pk, e) for row in rows.iterator() if (e := _edit(subject, place, row, theirs))
        ]
        for pk, edit in edits:
            rows.filter(pk=pk).update(**edit)


def _edit(subject: Subject, place: Place, row: Any, theirs: set[int]) -> dict[str, Any]:
    old = {name: getattr(row, name) for name in place.fields}
    if row.pk in theirs:
        new = subject.in_their_records.scrub(_wiped(place, old) | _wiped_copies(row))
    else:
        new = subject.anywhere.scrub(old)
    return {name: _fitted(row, name, value) for name, value in new.items() if value != old[name]}


def _wiped(place: Place, values: dict[str, Any]) -> dict[str, Any]:
    def nothing(name: str) -> Any:
        field = place.model._meta.get_field(name)
        is_text = not isinstance(field, JSONField)
        return ERASED if is_text and (name == "body" or not field.blank) else field.get_default()

    return values | {name: nothing(name) for name in place.wiped.split() if values.get(name)}


def _wiped_copies(row: Any) -> dict[str, Any]:
    """Copies of their records inside JSON lose what the records themselves lose."""
    if isinstance(row, Change) and (place := _BY_RECORD_TYPE.get(row.record_type)):
        return {"before": _wiped(place, row.before), "after": _wiped(place, row.after)}
    if isinstance(row, Event):
        if row.type.startswith("custom.") or row.subject_type in ("message", "note"):
            return {"data": {k: v for k, v in row.data.items() if k in _ABOUT_THE_DEAL}}
        return {"data": {k: v for k, v in row.data.items() if k not in _ABOUT_THE_PERSON}}
    if proposal := getattr(row, "proposal", None):
        wiped: dict[str, Any] = {k: ERASED for k in ("text", "subject") if proposal.get(k)}
        if "payload" in proposal.get("values", {}):  # a copy of the whole event
            wiped["values"] = proposal["values"] | {"payload": {}}
        return {"proposal": proposal | wiped}
    return {}


def _fitted(row: Any, name: str, value: Any) -> Any:
    """Unique fields stay unique, and no text outgrows its column."""
    if isinstance(row, OnceKey):
        return sha256(f"{row.pk} {value}".encode()).hexdigest()
    if name == "external_id":
        return ""
    return value[: row._meta.get_field(name).max_length] if isinstance(value, str) else value


def _wipe_variables(subject: Subject) -> None:
    """What a rule has made from their data, also where a later change quotes it."""
    changes = subject.rows(Change).filter(record_type="variable")
    written = (c.after.get("value") for c in changes.filter(job_id__in=subject.jobs.values("pk")))
    values = {value for value in written if subject.in_their_records.scrub(value) != value}
    subject.rows(Variable).filter(value__in=values).update(value="")
    for change in list(changes) if values else ():
        for name in ("before", "after"):
            if (side := getattr(change, name)).get("value") in values:
                side["value"] = ""
                change.save(update_fields=[name])
