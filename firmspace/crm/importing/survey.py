"""A look at every row before anything is written, to settle what holds for whole columns."""

import re
from collections import Counter

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.importing.choices import FileRefused
from firmspace.crm.importing.columns import Vocabulary, check_fields
from firmspace.crm.importing.files.table import Table
from firmspace.crm.importing.headings import CUSTOM
from firmspace.crm.importing.records.identity import opt_out_key
from firmspace.crm.importing.records.ledger import Ledger
from firmspace.crm.importing.values.answers import is_answer, kind_named, opts_out
from firmspace.crm.importing.values.cells import folded, says_nothing
from firmspace.crm.importing.values.dates import Dates
from firmspace.crm.importing.values.numbers import Numbers
from firmspace.crm.importing.values.spelling import Spelling

MAX_STAGES = 200
_WHOLE = re.compile(r"(\d+)[.,]0")  # an id that some tool has taken for a number
_FREE_TEXT = {"title", "name", "first_name", "last_name", "stage", "pipeline", "external_id"}
# A “Status” may hold any words, and “Closed” a date.
_TELLING = {"status": kind_named, "is_won": is_answer, "is_closed": is_answer}


class Survey:
    def __init__(
        self, table: Table, vocabulary: Vocabulary, company: Company, ledger: Ledger
    ) -> None:
        self.table, self.company, self.ledger = table, company, ledger
        self.choices, self.custom = vocabulary.choices, vocabulary.custom[table.kind]
        self.labels = vocabulary.labels(table.kind)
        self.fields = [self._borne_out(at, name) for at, name in enumerate(table.fields)]
        self.stage_names: Counter[str] = Counter()
        self.pipelines: set[str] = set()
        self.has_rows_without_id = False
        kinds = {"amount": "number", "close_date": "date"}
        kinds |= {name: field.kind for name, field in self.custom.items()}
        self.spellings: dict[str, Spelling] = {
            name: Numbers(self.choices.decimal)
            if kinds[name] == "number"
            else Dates(company.zone, self.choices.dates)
            for name in self.fields
            if kinds.get(name) in ("number", "date")
        }
        self._texts = _FREE_TEXT | {name for name in kinds if kinds[name] in ("text", "choice")}

    def _borne_out(self, at: int, name: str) -> str:
        """The column's field, unless its cells show that the heading means something else."""
        if name not in _TELLING:
            return name
        cells = (cells[at] for _number, cells in self.table if cells[at:])
        fitting = {bool(_TELLING[name](cell)) for cell in cells if not says_nothing(cell)}
        if name == "status" and False in fitting and "stage" not in self.table.fields:
            return "stage"
        return "" if fitting == {False} else name

    def named(self, cells: list[str]) -> dict[str, str]:
        """A row's cells by field, without the empty ones."""
        found: dict[str, str] = {}
        for name, cell in zip(self.fields, cells, strict=False):
            if not (name and cell) or (name not in self._texts and says_nothing(cell)):
                continue
            if name not in found or (name == "email_opt_out" and opts_out(cell)):
                found[name] = cell
        for name in ("external_id", "contact_id"):
            if "own_id" not in found and (whole := _WHOLE.fullmatch(found.get(name, ""))):
                found[name] = whole[1]
        return found

    def heading(self, name: str) -> str:
        if name in self.fields:
            return self.table.headings[self.fields.index(name)]
        return self.labels.get(name, name.removeprefix(CUSTOM))

    def conduct(self) -> None:
        """Raises `FileRefused` if a column could be misread."""
        check_fields(self.table.kind, self.table.headings, self.fields)
        for number, cells in self.table:
            if not self.table.overflows(cells):
                self._see(number, self.named(cells))
        for name, spelling in self.spellings.items():
            if doubt := spelling.doubt():
                words = {"heading": self.heading(name), "row": doubt[0], "value": doubt[1]}
                raise FileRefused(_doubt(spelling.choice) % words, spelling.choice)

    def _see(self, number: int, cells: dict[str, str]) -> None:
        for name, spelling in self.spellings.items():
            if name in cells:
                spelling.see(number, cells[name])
        self.has_rows_without_id |= "external_id" not in cells
        if "email" in cells and "own_id" not in cells and opts_out(cells.get("email_opt_out", "")):
            # It holds even if this row is rejected, for instance as the second of its address.
            self.ledger.mark(opt_out_key(cells["email"], cells.get("external_id", "")), number)
        if "stage" in cells:
            self.stage_names[cells["stage"]] += 1
        if "pipeline" in cells:
            self.pipelines.add(folded(cells["pipeline"]))
        if max(len(self.stage_names), len(self.pipelines)) > MAX_STAGES:
            message = _("The file names more than %(limit)d stages or pipelines.")
            raise FileRefused(message % {"limit": MAX_STAGES}, "columns")


def _doubt(choice: str) -> str:
    if choice == Dates.choice:
        return _(
            "In the column “%(heading)s”, %(value)s (row %(row)d) may begin with the day or with "
            "the month, and the other rows do not tell."
        )
    return _(
        "In the column “%(heading)s”, %(value)s (row %(row)d) may have decimals or thousands, "
        "and the other rows do not tell."
    )
