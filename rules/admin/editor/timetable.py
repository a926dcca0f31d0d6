"""A timetable's days in the rule form: one field, shown as weekdays or as days of a month."""

from typing import Any

from django import forms

from rules.admin.editor.params import field_name
from rules.triggers.timetable.times import MONTH, WEEK
from rules.triggers.timetable.trigger import DAYS_OF_A_MONTH, DAYS_OF_A_WEEK, SCHEDULE


def days_offered(form: forms.BaseForm) -> dict[str, list[tuple[int, Any, bool]]]:
    """By `every`: each day with its label, and whether it is ticked."""
    every, on = (form[field_name(SCHEDULE.name, name)].value() for name in ("every", "on"))
    ticked = {(every, str(day)) for day in on or ()}
    return {
        kind: [(day, label, (kind, str(day)) in ticked) for day, label in days.items()]
        for kind, days in ((WEEK, DAYS_OF_A_WEEK), (MONTH, DAYS_OF_A_MONTH))
    }
