"""A digest lists the records of many people. Erasing takes out one person's lines, and no more."""

import re
from typing import Any

from firmspace.billing.models import Document
from firmspace.core.text import ERASED
from firmspace.crm.models import Contact, Deal, Task
from firmspace.privacy.person.subject import Subject
from rules.engine.decision.facts.digests import BULLET

# The journal has the lines in a row, and may cut the last one off before its link.
_LINE = re.compile(rf"{BULLET} [^{BULLET}\n]*(?:\S(?P<page>/[a-z]+/\d+/(?:edit/)?)(?![\w/])|…)")


class TheirLines:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._pages = {
            model(pk=pk).get_absolute_url()
            for model in (Contact, Deal, Task, Document)
            for pk in subject.records[model._meta.model_name or ""]
        }

    def removed_from(self, value: Any) -> Any:
        """A text, or the texts at any depth of a JSON value."""
        match value:
            case str():
                return _LINE.sub(self._replacement, value)
            case dict():
                return {key: self.removed_from(each) for key, each in value.items()}
            case list():
                return [self.removed_from(each) for each in value]
        return value

    def _replacement(self, line: re.Match[str]) -> str:
        if line["page"]:
            return f"{BULLET} {ERASED}" if line["page"] in self._pages else line[0]
        return str(self._subject.in_their_records.scrub(line[0]))
