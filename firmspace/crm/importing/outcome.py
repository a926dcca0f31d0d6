"""What an import did, or would do."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from firmspace.core.text import one_line

MOST_LISTED = 100


@dataclass(slots=True)
class ImportOutcome:
    kind: str = ""
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    contacts_created: int = 0  # as the customers of deals
    last_row: int = 0  # the counts hold up to here
    rejected: list[tuple[int, str]] = field(default_factory=list)
    unwritten: list[tuple[int, str]] = field(default_factory=list)  # rejected only when written
    passed_over: list[tuple[int, str]] = field(default_factory=list)
    new_stages: list[str] = field(default_factory=list)
    unmatched_owners: list[str] = field(default_factory=list)
    unmatched_contacts: list[str] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    ignored_sheets: list[str] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _COUNTS}

    def checkpoint(self) -> dict[str, Any]:
        """What cannot be worked out again when the import is taken up after an interruption."""
        lists = {"new_stages": list(self.new_stages), "unwritten": list(self.unwritten)}
        return self.counts() | {"last_row": self.last_row} | lists

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            **self.counts(),
            "rejected": [{"row": row, "reason": reason} for row, reason in self.rejected],
            "passed_over": [{"row": row, "text": text} for row, text in self.passed_over],
            **{name: getattr(self, name) for name in _LISTS},
        }

    def remarks(self) -> list[str]:
        sentences = {
            _("New stages: %(names)s."): self.new_stages,
            _("No member matches these owners: %(names)s."): self.unmatched_owners,
            _(
                "No contact has these ids: %(names)s. Import the contacts, then this file again."
            ): self.unmatched_contacts,
            _("Columns that are left out: %(names)s."): self.ignored_columns,
            _("Sheets that are left out: %(names)s."): self.ignored_sheets,
            _("Passed over as titles, totals or footers: %(names)s."): [
                _("row %(row)d (%(text)s)") % {"row": row, "text": text}
                for row, text in self.passed_over[: MOST_LISTED + 1]
            ],
        }
        found = [text % {"names": _joined(names)} for text, names in sentences.items() if names]
        if self.contacts_created:
            found.append(_("New customers: %(count)d.") % {"count": self.contacts_created})
        return found


_COUNTS = ("created", "updated", "unchanged", "contacts_created")
_LISTS = (
    "new_stages",
    "unmatched_owners",
    "unmatched_contacts",
    "ignored_columns",
    "ignored_sheets",
)


def note(names: list[str], name: str) -> None:
    if len(names) <= MOST_LISTED and (name := one_line(name, 100)) not in names:
        names.append(name)


def _joined(names: list[str]) -> str:
    return ", ".join(names[:MOST_LISTED]) + (", …" if names[MOST_LISTED:] else "")
