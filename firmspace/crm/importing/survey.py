"""A look at every row before anything is written, to settle what holds for whole columns."""

import re
from collections import Counter
from itertools import islice

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.locks import chunk_size
from firmspace.core.money import decimals_of
from firmspace.core.text import folded
from firmspace.core.turns import background_turn
from firmspace.crm.importing.choices import FileRefused
from firmspace.crm.importing.columns import Vocabulary, check_fields
from firmspace.crm.importing.files.table import Table
from firmspace.crm.importing.headings import ADDRESS_LINES, CONSENT, CONTACTS, CUSTOM, CUSTOMER
from firmspace.crm.importing.placing import consent
from firmspace.crm.importing.placing.further import FurtherValues
from firmspace.crm.importing.placing.meanings import Meanings
from firmspace.crm.importing.records.identity import opt_out_key
from firmspace.crm.importing.records.ledger import Ledger
from firmspace.crm.importing.values.answers import opts_out
from firmspace.crm.importing.values.cells import MaskedNumber, says_nothing
from firmspace.crm.importing.values.dates import Dates
from firmspace.crm.importing.values.numbers import Numbers
from firmspace.crm.importing.values.spelling import Spelling

MAX_STAGES = 200
_WHOLE = re.compile(r"(\d+)[.,]0")  # an id that some tool has taken for a number
_FREE_TEXT = {"title", "name", "first_name", "last_name", "stage", "pipeline", "external_id"}


class Survey:
    def __init__(
        self, table: Table, vocabulary: Vocabulary, company: Company, ledger: Ledger
    ) -> None:
        self.table, self.company, self.ledger = table, company, ledger
        self.choices, self.labels = vocabulary.choices, vocabulary.labels(table.kind)
        self.fields = Meanings(table, vocabulary).fields()
        self._contents = self._contents_of_open_columns()
        self.questions = self._settle_consent(vocabulary.chosen_columns(table.headings))
        self.further = FurtherValues(table, self.fields, vocabulary)
        self.custom = self.further.custom
        self.stage_names: Counter[str] = Counter()
        self.pipelines: set[str] = set()
        self.has_rows_without_id = False
        kinds = {"amount": "number", "close_date": "date", "created_at": "date"}
        kinds |= {name: field.kind for name, field in self.custom.items()}
        self.spellings: dict[str, Spelling] = {
            name: self._spelling(name, kinds[name])
            for name in self.fields
            if kinds.get(name) in ("number", "date")
        }
        self._texts = _FREE_TEXT | {name for name in kinds if kinds[name] in ("text", "choice")}
        self.consent = [(at, name) for at, name in enumerate(self.fields) if name in CONSENT]
        self._filled = [
            "" if name in CONSENT else self.further.new_fields.get(at, name)
            for at, name in enumerate(self.fields)
        ]
        self._joined = {*ADDRESS_LINES, *self.further.new_fields.values()}

    def _spelling(self, name: str, kind: str) -> Spelling:
        if kind == "date":
            return Dates(self.company.zone, self.choices.dates)
        is_whole = name == "amount" and not decimals_of(self.company.currency)
        return Numbers(self.choices.decimal, is_whole=is_whole)

    def _contents_of_open_columns(self) -> dict[int, consent.ColumnContents]:
        """Of those that are left out, and others that may turn out to be about consent."""
        found = {
            at: consent.ColumnContents()
            for at, name in enumerate(self.fields)
            if name in ("", "region", *CONSENT) or name.startswith(CUSTOM)
        }
        for _number, cells in self.table if found else ():
            for at, contents in found.items():
                contents.see(cells[at] if at < len(cells) else "")
        return found

    def _settle_consent(self, chosen: set[int]) -> list[int]:
        """Returns the columns that a person has to explain."""
        if self.table.kind != CONTACTS and CUSTOMER.isdisjoint(self.fields):
            return []
        meanings = {
            at: consent.meaning_of(self.table.headings[at], self.fields[at], contents)
            for at, contents in self._contents.items()
            if at not in chosen
        }
        for at, name in meanings.items():
            self.fields[at] = name or ""
        return [at for at, name in meanings.items() if name is None]

    def left_out(self) -> dict[str, bool]:
        """By the title of each column that fills no field, whether it holds anything."""
        columns = (at for at, name in enumerate(self.fields) if not name)
        found: dict[str, bool] = {}
        for at in columns:
            title, is_filled = self.table.title(at), bool(self._contents[at].values)
            if is_filled or self.table.headings[at]:
                found[title] = is_filled or found.get(title, False)
        return found

    def named(self, cells: list[str]) -> dict[str, str]:
        """A row's cells by field, without the empty ones."""
        found: dict[str, str] = {}
        for name, cell in zip(self._filled, cells, strict=False):
            if not (name and cell) or (name not in self._texts and says_nothing(cell)):
                continue
            if name not in found:
                found[name] = cell
            elif name in self._joined:
                found[name] += f", {cell}"
        for name in self.spellings:
            if isinstance(masked := found.get(name), MaskedNumber):
                found[name] = masked.number
        if self.consent and (cell := consent.opt_out_cell(self.consent, cells)):
            found["email_opt_out"] = cell
        for name in ("external_id", "contact_id"):
            if "own_id" not in found and (whole := _WHOLE.fullmatch(found.get(name, ""))):
                found[name] = whole[1]
        return found

    def heading(self, name: str) -> str:
        if name in self.fields:
            return self.table.title(self.fields.index(name))
        return self.labels.get(name, name.removeprefix(CUSTOM))

    def conduct(self) -> None:
        """Raises `FileRefused` if a column could be misread."""
        check_fields(self.table.kind, self.table.headings, self.fields)
        if self.questions:
            raise consent.question(
                (self.table.title(at), self._contents[at]) for at in self.questions
            )
        rows = (row for row in self.table if not self.table.overflows(row[1]))
        while chunk := list(islice(rows, chunk_size(1000))):
            with background_turn():
                for number, cells in chunk:
                    self._see(number, self.named(cells))
        for name, spelling in self.spellings.items():
            if name == "created_at":  # not worth stopping for: what stays in doubt is reported
                spelling.learn_from(self.spellings.get("close_date", spelling))
            elif doubt := spelling.doubt():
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
