"""Rewrites rows in place. It goes round the services, which would record what it removes."""

from collections.abc import Collection
from hashlib import sha256
from typing import Any

from django.db.models import JSONField

from firmspace.billing.models import ISSUED_INVOICE, Document
from firmspace.core.text import ERASED
from firmspace.events.models import Change, Event, OnceKey
from firmspace.privacy.digests import TheirLines
from firmspace.privacy.holders import RecordRef
from firmspace.privacy.person.subject import Subject
from firmspace.privacy.places import PLACES, Place
from rules.language.placeholders import OUTPUTS
from rules.language.watched import CHANGE
from rules.models import RuleVersion

_BY_RECORD_TYPE = {place.label.partition(".")[2].lower(): place for place in PLACES}
# The whole event; the values to write; what the AI has read.
_COPIES_IN_A_PROPOSAL = {"payload", "edit", "fields", "doubts", "gaps"}
_ABOUT_THE_DEAL = ("deal", "stage", "owner")
_HANDED_ON = ("data", "message", "bounce", OUTPUTS)  # to the next step of a sequence or a run
_ABOUT_THE_PERSON = ("customer", *_HANDED_ON)


def scrub_everywhere(subject: Subject, also: Collection[str] = ()) -> list[RecordRef]:
    """Of other records, only those whose keys are in `also`. Returns the ones that it has left."""
    _wipe_quoted_variables(subject)
    _take_out_of_digests(subject)
    _wipe_what_runs_handed_on(subject)
    left = []
    for place in PLACES:
        theirs = place.rows_about(subject)
        if place.model is Document:
            theirs = theirs.exclude(ISSUED_INVOICE)
        for row in theirs:
            wiped = _wiped(place, place.texts(row)) | _wiped_copies(row)
            _store(row, subject.in_their_records.scrub(wiped))
        _scrub_copies(subject, place)
        for row, holder in list(place.rows_naming(subject)):
            if holder is None:
                _store(row, subject.anywhere.scrub(place.texts(row)))
            elif holder.key in also:
                _store(row, subject.in_other_records.scrub(place.texts(row)))
            else:
                left.append(holder)
    return list(dict.fromkeys(left))


def _scrub_copies(subject: Subject, place: Place) -> None:
    """That they got a copy of another's mail is about them, so nobody need decide."""
    if subject.jobs_that_copied and hasattr(place.model, "job_id"):
        for row in subject.rows(place.model).filter(job_id__in=subject.jobs_that_copied):
            _store(row, subject.as_recipient.scrub(place.texts(row)))


def _take_out_of_digests(subject: Subject) -> None:
    """Only a company that has had a digest pays for this further reading of every place."""
    if not subject.rows(RuleVersion).filter(definition__trigger_params__digest=True).exists():
        return
    lines = TheirLines(subject)
    for place in (place for place in PLACES if place.model is not Document):
        rows = subject.rows(place.model).order_by("pk").iterator()
        edits = ((row, lines.removed_from(place.texts(row))) for row in rows)
        for row, texts in [(row, texts) for row, texts in edits if texts != place.texts(row)]:
            _store(row, texts)


def _wipe_what_runs_handed_on(subject: Subject) -> None:
    """Also to the steps that were about someone else."""
    for event in subject.rows(Event).filter(pk__in=subject.steps.values("event")):
        kept = {k: v for k, v in event.data.items() if k not in (*_HANDED_ON, CHANGE)}
        _store(event, {"data": kept})


def _store(row: Any, texts: dict[str, Any]) -> None:
    changed = {name: value for name, value in texts.items() if value != getattr(row, name)}
    edit = {name: _fitted(row, name, value) for name, value in changed.items()}
    if edit:
        type(row).across_companies.filter(pk=row.pk).update(**edit)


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
        personal = (*_ABOUT_THE_PERSON, *([CHANGE] if row.subject_type == "contact" else []))
        return {"data": {k: v for k, v in row.data.items() if k not in personal}}
    if proposal := getattr(row, "proposal", None):
        wiped: dict[str, Any] = {k: ERASED for k in ("text", "subject") if proposal.get(k)}
        if proposal.get("values", {}).get("gaps"):
            wiped["target"] = ERASED  # the names of their files
        if copies := proposal.get("values", {}).keys() & _COPIES_IN_A_PROPOSAL:
            wiped["values"] = proposal["values"] | {name: {} for name in copies}
        return {"proposal": proposal | wiped}
    return {}


def _fitted(row: Any, name: str, value: Any) -> Any:
    """Unique fields stay unique, an address stays valid, and no text outgrows its column."""
    if isinstance(row, OnceKey):
        return sha256(f"{row.pk} {value}".encode()).hexdigest()
    if name in ("external_id", "email"):
        return ""
    return value[: row._meta.get_field(name).max_length] if isinstance(value, str) else value


def _wipe_quoted_variables(subject: Subject) -> None:
    """The next change of a variable quotes what a rule had made from their data."""
    values = subject.variable_values
    for change in list(subject.rows(Change).filter(record_type="variable")) if values else ():
        for name in ("before", "after"):
            if (side := getattr(change, name)).get("value") in values:
                side["value"] = ""
                change.save(update_fields=[name])
