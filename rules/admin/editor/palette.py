"""The placeholders that the form offers, each for the triggers that fill it."""

from dataclasses import dataclass, field

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.authoring.proofreading import fills, named_values
from rules.language.fields import field_at
from rules.language.placeholders import Placeholder
from rules.triggers.intake.sources import source_fields
from rules.triggers.placeholders import placeholders_for
from rules.triggers.timetable.trigger import DIGEST

_FILTERS = {"money": "|money", "date": "|date"}


@dataclass(slots=True)
class Chip:
    label: str
    expression: str
    triggers: list[str] = field(default_factory=list)
    example: str = ""

    @classmethod
    def of(cls, placeholder: Placeholder, triggers: list[str]) -> "Chip":
        expression = placeholder.expression + _FILTERS.get(placeholder.kind, "")
        return cls(str(placeholder.label), expression, triggers, placeholder.example)

    @property
    def text(self) -> str:
        return f"{{{{ {self.expression} }}}}"


def palette(company: Company, triggers: list[str]) -> list[Chip]:
    triggers = [*triggers, DIGEST.name]
    chips: dict[str, Chip] = {}
    for trigger in triggers:
        for placeholder in placeholders_for(trigger):
            chips.setdefault(placeholder.path, Chip.of(placeholder, [])).triggers.append(trigger)
    for defined in CustomField.objects.of(company):
        filling = [trigger for trigger in triggers if fills(trigger, defined.path)]
        chips[defined.path] = Chip.of(field_at(defined.path, [defined]), filling)
    return [
        *(Chip.of(sent, filling) for sent, filling in source_fields(company, triggers)),
        *chips.values(),
        *(Chip(path, path, triggers) for path in named_values(company)),
    ]
