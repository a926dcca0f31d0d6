"""What an import did, or would do."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _, ngettext

from firmspace.core.text import one_line
from firmspace.crm.importing.notices import Notice

MOST_LISTED, ROWS_NAMED = 100, 20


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
    empty_columns: list[str] = field(default_factory=list)  # among the ignored ones
    new_fields: list[str] = field(default_factory=list)
    kept: int = 0  # of the unchanged rows, those that would have undone a later change
    opted_out: int = 0  # contacts who want no e-mail from now on
    assumed_encoding: str = ""
    notices: dict[str, list[int]] = field(default_factory=dict)  # each with its first rows
    records: list[dict[str, Any]] = field(default_factory=list)  # the first, as `preview` has them

    def notice(self, notice: Notice, row: int) -> None:
        rows = self.notices.setdefault(notice.value, [])
        if len(rows) <= MOST_LISTED and row not in rows:
            rows.append(row)

    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _COUNTS}

    def checkpoint(self) -> dict[str, Any]:
        """What cannot be worked out again when the import is taken up after an interruption."""
        names = ("last_row", "new_stages", "new_fields", "unwritten", "notices")
        return self.counts() | {name: deepcopy(getattr(self, name)) for name in names}

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            **self.counts(),
            "rejected": [{"row": row, "reason": reason} for row, reason in self.rejected],
            "passed_over": [{"row": row, "text": text} for row, text in self.passed_over],
            **{name: getattr(self, name) for name in _AS_THEY_ARE},
        }

    def remarks(self) -> list[str]:
        sentences = {
            _("New stages: %(names)s."): self.new_stages,
            _("New custom fields: %(names)s."): self.new_fields,
            _("No member matches these owners: %(names)s."): self.unmatched_owners,
            _(
                "No contact has these ids: %(names)s. Import the contacts, then this file again."
            ): self.unmatched_contacts,
            _("Columns that are left out: %(names)s."): [
                title for title in self.ignored_columns if title not in self.empty_columns
            ],
            _("Sheets that are left out: %(names)s."): self.ignored_sheets,
            _("Passed over as titles, totals or footers: %(names)s."): [
                _("row %(row)d (%(text)s)") % {"row": row, "text": text}
                for row, text in self.passed_over[: MOST_LISTED + 1]
            ],
        }
        found = [text % {"names": _joined(names)} for text, names in sentences.items() if names]
        if self.contacts_created:
            found.append(_("New customers: %(count)d.") % {"count": self.contacts_created})
        if self.opted_out:
            message = _("Contacts who get no more e-mail from rules: %(count)d.")
            found.append(message % {"count": self.opted_out})
        return found + [_about(Notice(code), rows) for code, rows in self.notices.items()]


_COUNTS = ("created", "updated", "unchanged", "contacts_created", "kept", "opted_out")
_AS_THEY_ARE = (
    "new_stages",
    "unmatched_owners",
    "unmatched_contacts",
    "ignored_columns",
    "ignored_sheets",
    "empty_columns",
    "new_fields",
    "assumed_encoding",
    "notices",
    "records",
)


def note(names: list[str], name: str) -> None:
    if len(names) <= MOST_LISTED and (name := one_line(name, 100)) not in names:
        names.append(name)


def _about(notice: Notice, rows: list[int]) -> str:
    where = ngettext("Row %(rows)s:", "Rows %(rows)s:", len(rows))
    numbers = _joined([str(row) for row in sorted(rows)], ROWS_NAMED)
    return f"{where % {'rows': numbers}} {notice.label}"


def _joined(names: list[str], most: int = MOST_LISTED) -> str:
    return ", ".join(names[:most]) + (", …" if names[most:] else "")
