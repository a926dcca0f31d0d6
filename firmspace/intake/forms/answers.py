"""A submission's answers, for people to read."""

from collections.abc import Iterator
from datetime import date

from firmspace.companies.models import Company
from firmspace.core import formats
from firmspace.intake.forms.fields import InputType
from firmspace.intake.models import Submission


def shown_answers(submission: Submission, company: Company) -> Iterator[tuple[str, str]]:
    """Labels and texts, without what was left empty."""
    for answer in submission.answers:
        value = answer["value"]
        if value and answer["type"] == InputType.DATE:
            value = date.fromisoformat(value)
        if text := formats.plain_value(value, company):
            yield answer["label"], text
