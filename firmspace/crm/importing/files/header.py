"""Which of a file's first rows holds the headings."""

import re
from collections.abc import Sequence

from firmspace.crm.importing.choices import MAX_COLUMNS
from firmspace.crm.importing.columns import Vocabulary
from firmspace.crm.importing.headings import CONTACTS

# Also between separators, for a row that is split at the wrong one.
_EMAIL = re.compile(r"(^|[,;|\t])[^\s@,;|]+@[^\s@,;|]+\.\w+($|[,;|\t])")
# An amount, a date or a phone number. A year may well be a heading.
_FIGURE = re.compile(r"(?!(19|20)\d\d$)[-+($€£ ]*\d[-\d.,:/()$€£ T]*")
_SHAPES = {"email": re.compile("@"), "phone": re.compile(r"\d(\D?\D?\d){4}")}


class HeaderCandidate:
    """A row, as far as it tells whether it is the header."""

    def __init__(self, cells: Sequence[str], vocabulary: Vocabulary) -> None:
        filled = [cell[:200] for cell in cells[:MAX_COLUMNS] if cell]
        has_email = any(_EMAIL.search(cell) for cell in filled if "@" in cell)
        self.filled, self.distinct = len(filled), len(set(filled))
        self.known = 0 if has_email else vocabulary.recognised(filled)
        self.names_records = self.known > 0 and vocabulary.names_records(filled)
        self.has_values = has_email or any(map(_FIGURE.fullmatch, filled))

    @property
    def merit(self) -> tuple[int, int]:
        """If hardly a heading is known, the header is the widest row."""
        return self.known, 0 if self.known > 1 else self.filled

    @property
    def is_record(self) -> bool:
        return self.has_values and not self.known

    def heads(self, lower: "HeaderCandidate") -> bool:
        """Though the lower row has more merit: a record may say “Phone” and “Email” too."""
        if self.has_values or self.filled < lower.filled - lower.has_values:
            return False
        if lower.has_values:
            return self.filled > 1 and (self.known > 0 or self.filled >= lower.filled)
        is_grouping = self.distinct < self.filled  # as in “Name, Name, Address, Address”
        return self.names_records and not is_grouping and lower.known < lower.filled


def find_header(rows: Sequence[Sequence[str]], vocabulary: Vocabulary) -> tuple[int, bool]:
    """Where the table begins, and whether with a header. If not, it is with a record."""
    candidates = [HeaderCandidate(cells, vocabulary) for cells in rows]
    best = max(candidates, key=lambda row: row.merit)
    above = candidates[: candidates.index(best)]
    if fits := _fits(rows[len(above)], rows[len(above) + 1 :], vocabulary):
        if any(fits) and best.known:
            return len(above), True
        best.has_values = True  # its “Phone” and “Email” are values, as the cells below show
    if rivals := [row for row in above if row.heads(best)]:
        return above.index(max(rivals, key=lambda row: row.names_records)), True
    if best.is_record:
        return next(at for at, row in enumerate(candidates) if row.is_record), False
    return len(above), True


def _fits(row: Sequence[str], below: Sequence[Sequence[str]], vocabulary: Vocabulary) -> list[bool]:
    """For each heading that promises addresses or phone numbers, whether its column has any."""
    return [
        any(map(shape.search, column))
        for at, heading in enumerate(row)
        if (shape := _SHAPES.get(vocabulary.field_called(CONTACTS, heading)))
        and (column := [cells[at] for cells in below if cells[at:] and cells[at]])
    ]
