"""The placeholders that the form offers, each for the triggers that fill it."""

from dataclasses import dataclass, field

from firmspace.companies.models import Company
from firmspace.crm.models import CustomField
from rules.authoring.proofreading import fills, named_values
from rules.language.fields import field_at
from rules.triggers.placeholders import placeholders_for
from rules.triggers.timetable.trigger import DIGEST

_FILTERS = {"money": "|money", "date": "|date"}


@dataclass(slots=True)
class Chip:
    label: str
    expression: str
    triggers: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return f"{{{{ {self.expression} }}}}"


def palette(company: Company, triggers: list[str]) -> list[Chip]:
    triggers = [*triggers, DIGEST.name]
    chips: dict[str, Chip] = {}
    for trigger in triggers:
        for placeholder in placeholders_for(trigger):
            expression = placeholder.path + _FILTERS.get(placeholder.kind, "")
            chip = chips.setdefault(expression, Chip(str(placeholder.label), expression))
            chip.triggers.append(trigger)
    for defined in CustomField.objects.of(company):
        expression = defined.path + _FILTERS.get(defined.kind, "")
        filling = [trigger for trigger in triggers if fills(trigger, defined.path)]
        chips[expression] = Chip(str(field_at(defined.path, [defined]).label), expression, filling)
    return [*chips.values(), *(Chip(path, path, triggers) for path in named_values(company))]
