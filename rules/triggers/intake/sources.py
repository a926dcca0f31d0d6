"""The placeholders that depend on which form or hook a rule listens to."""

from collections.abc import Iterator, Sequence

from firmspace.companies.models import Company
from rules.language.fields import Field
from rules.triggers import INTAKE


def likes_of_sources(company: Company) -> dict[str, dict[int, str]]:
    """By trigger and source, the trigger whose placeholders a rule has with that source."""
    return {
        name: {pk: trigger.like({trigger.parameter: pk}) for pk in trigger.source_ids(company)}
        for name, trigger in INTAKE.items()
    }


def source_fields(company: Company, triggers: Sequence[str]) -> Iterator[tuple[Field, list[str]]]:
    """Each with those of the triggers that fill it."""
    for name, trigger in INTAKE.items():
        if not any(each.startswith(name) for each in triggers):
            continue
        for pk, fields in trigger.fields_by_source(company).items():
            like = trigger.like({trigger.parameter: pk})
            if filling := [each for each in triggers if each.partition("+")[0] == like]:
                yield from ((field, filling) for field in fields)
