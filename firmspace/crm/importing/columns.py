"""Which field each column fills."""

import re
from collections.abc import Sequence
from functools import cache

from django.utils.translation import gettext as _

from firmspace.crm.importing.choices import Choices, FileRefused
from firmspace.crm.importing.headings import (
    CONTACTS,
    CUSTOM,
    DEALS,
    FIELDS,
    NAMING,
    PREFIXES,
    REPEATABLE,
)
from firmspace.crm.importing.values.cells import letters
from firmspace.crm.importing.values.numbers import is_currency_sign
from firmspace.crm.models import CustomField

_UNIT = re.compile(r"(.+?)\s*(?:[(\[](?:in )?(\S+)[)\]]| in (\S+)| ([A-Z]{3}|[$€£]))")
_KIND_OF = {CustomField.On.DEAL.value: DEALS, CustomField.On.CONTACT.value: CONTACTS}


def without_currency(heading: str) -> tuple[str, str]:
    """“Amount (USD)” is “Amount” and “USD”."""
    if len(heading) < 100 and (found := _UNIT.fullmatch(heading)):
        unit = "".join(found.groups("")[1:])
        if is_currency_sign(unit):
            return found[1], unit
    return heading, ""


@cache
def _known(kind: str) -> dict[str, tuple[int, str]]:
    """By heading, its rank and field."""
    return {
        prefix + heading: (rank, name)
        for prefix in reversed(PREFIXES[kind])
        for name, field in FIELDS[kind].items()
        for heading, rank in field.ranks().items()
    }


class Vocabulary:
    """The headings that mean something to one company, in one import."""

    def __init__(self, custom_fields: Sequence[CustomField], choices: Choices) -> None:
        self.choices = choices
        self.custom: dict[str, dict[str, CustomField]] = {DEALS: {}, CONTACTS: {}}
        for field in custom_fields:
            self.custom[_KIND_OF[field.on]][CUSTOM + field.name] = field
        self._own = {kind: self._custom_headings(kind) for kind in FIELDS}
        self._meanings = {kind: self._own[kind] | _known(kind) for kind in FIELDS}
        self._words = {*self._meanings[DEALS], *self._meanings[CONTACTS]}
        self._words |= {letters(key) for key in choices.columns if not key.isdecimal()}

    def _custom_headings(self, kind: str) -> dict[str, tuple[int, str]]:
        return {
            prefix + letters(heading): (rank, name)
            for name, field in self.custom[kind].items()
            for rank, heading in enumerate((name, field.label, field.name))
            for prefix in PREFIXES[kind]
            if letters(heading)
        }

    def labels(self, kind: str) -> dict[str, str]:
        built_in = {name: str(field.label) for name, field in FIELDS[kind].items()}
        return built_in | {name: field.label for name, field in self.custom[kind].items()}

    def recognised(self, cells: Sequence[str]) -> int:
        return len(self._words.intersection(map(_word, cells)))

    def names_records(self, cells: Sequence[str]) -> bool:
        """Whether one of these headings is that of a title or a name."""
        guesses = ((kind, name) for kind in FIELDS for _rank, name in self._guesses(kind, cells))
        return any(name in NAMING[kind] for kind, name in guesses)

    def field_called(self, kind: str, heading: str) -> str:
        return self._guesses(kind, [heading])[0][1]

    def rank(self, kind: str, heading: str) -> int:
        """0 for the surest heading of a field."""
        return self._guesses(kind, [heading])[0][0]

    def custom_field_called(self, kind: str, heading: str) -> str:
        return self._own[kind].get(_word(heading), (0, ""))[1]

    def chosen_columns(self, headings: Sequence[str]) -> set[int]:
        """Those of which a person has said what they hold."""
        return {_position(key, headings) for key in self.choices.columns}

    def kind_of(self, headings: Sequence[str]) -> str:
        """Contacts have a “Title”, a “Status” and a “Close Date” too, so those do not tell."""
        if self.choices.kind:
            return self.choices.kind
        chosen = set(self.choices.columns.values())
        deal, contact = (
            {name for _rank, name in self._guesses(kind, headings)} | chosen for kind in FIELDS
        )
        named = any(
            _word(heading) in ("dealname", "dealtitle", "dealtitel") for heading in headings
        )
        if named or "title" in chosen or deal & {"stage", "amount"}:
            return DEALS
        if "close_date" in deal and not contact & {"first_name", "last_name"}:
            return DEALS
        return DEALS if "title" in deal and not contact & NAMING[CONTACTS] else CONTACTS

    def _guesses(self, kind: str, headings: Sequence[str]) -> list[tuple[int, str]]:
        return [self._meanings[kind].get(_word(heading), (0, "")) for heading in headings]

    def fields_of(self, kind: str, headings: Sequence[str]) -> list[str]:
        """A field for each column, or "". Of two headings for a field, the surer one gets it."""
        guesses = self._guesses(kind, headings)
        for key, name in self.choices.columns.items():
            if name and name not in self.labels(kind):
                message = _("There is no field “%(name)s”. These exist: %(names)s.")
                raise FileRefused(message % {"name": name, "names": ", ".join(self.labels(kind))})
            guesses[_position(key, headings)] = (-1, name)
        best = {name: rank for rank, name in sorted(guesses, reverse=True)}
        return [name if name in REPEATABLE or rank == best[name] else "" for rank, name in guesses]


def check_fields(kind: str, headings: Sequence[str], fields: Sequence[str]) -> None:
    for position, name in enumerate(fields):
        if name and name not in REPEATABLE and (first := fields.index(name)) != position:
            message = _("Columns %(first)d and %(second)d (“%(heading)s”) fill the same field.")
            words = {"first": first + 1, "second": position + 1, "heading": headings[position]}
            raise FileRefused(message % words, "columns")
    if not {*NAMING[kind], "own_id", "external_id"}.intersection(fields):
        if not any(headings):
            raise FileRefused(_("The file has no row of headings."), "columns")
        message = _("No column holds a deal's title or a contact's name. The headings: %(all)s.")
        raise FileRefused(message % {"all": ", ".join(headings)[:300]}, "columns")


def _word(heading: str) -> str:
    whole = letters(heading[:200])  # the PLZ of “Privat: PLZ” is a currency too
    return whole if whole in _known(CONTACTS) else letters(without_currency(heading[:200])[0])


def _position(key: str, headings: Sequence[str]) -> int:
    numbers = [str(position + 1) for position in range(len(headings))]
    for names in (numbers, list(map(letters, headings))):
        if letters(key) in names:
            return names.index(letters(key))
    raise FileRefused(_("The file has no column “%(heading)s”.") % {"heading": key})
