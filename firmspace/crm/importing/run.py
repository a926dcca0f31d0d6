"""An import from beginning to end."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

from django.conf import settings
from django.core.files import locks

from firmspace.companies.models import Company, User
from firmspace.core.actor import Actor
from firmspace.core.locks import chunk_size, in_turns, paced_transaction
from firmspace.core.turns import background_turn
from firmspace.crm.importing.choices import Choices, FileRefused, Rejected
from firmspace.crm.importing.columns import Vocabulary
from firmspace.crm.importing.files import encodings
from firmspace.crm.importing.files.table import Table
from firmspace.crm.importing.headings import DEALS
from firmspace.crm.importing.outcome import ImportOutcome
from firmspace.crm.importing.reading import Reader
from firmspace.crm.importing.records.ledger import Ledger
from firmspace.crm.importing.records.plan import RowPlan
from firmspace.crm.importing.records.planning import ContactPlanner, DealPlanner, Planner
from firmspace.crm.importing.records.writing import Writer
from firmspace.crm.importing.survey import Survey
from firmspace.crm.models import CustomField

CHUNK = 250  # rows to a transaction, which on SQLite is what a person's save has to wait for

# Each says why a company cannot begin an import now, if that is so.
objections: list[Callable[[Company], str]] = []


@contextmanager
def opened(path: Path, company: Company, choices: Choices) -> Iterator[Survey]:
    """The file with its header found. Raises `FileRefused`."""
    vocabulary = Vocabulary(list(CustomField.objects.of(company)), choices)
    with TemporaryFile() as spool, closing(Ledger()) as ledger:
        table = Table(path, vocabulary, spool, encodings.code_page_of(company.country))
        yield Survey(table, vocabulary, company, ledger)


def import_rows(
    survey: Survey,
    user: User | None = None,
    *,
    dry_run: bool = False,
    outcome: ImportOutcome | None = None,
    progress: Callable[[int, ImportOutcome], object] = lambda rows, outcome: None,
) -> ImportOutcome:
    """Raises `FileRefused` before anything is written, or not at all.

    `progress` hears how many rows are done, in the transaction of the latest. Given the outcome
    that it heard last, an interrupted import goes on from there.
    """
    survey.conduct()
    table, outcome = survey.table, outcome or ImportOutcome()
    for objection in () if outcome.last_row else objections:
        if reason := objection(survey.company):
            raise FileRefused(reason)
    outcome.kind, outcome.passed_over = table.kind, sorted(table.passed_over)
    left_out = survey.left_out()
    outcome.ignored_columns = list(left_out)
    outcome.empty_columns = [title for title, is_filled in left_out.items() if not is_filled]
    outcome.ignored_sheets = table.sheets[1:] + table.hidden_sheets
    outcome.assumed_encoding = encodings.NAMES.get(table.assumed_encoding, "")

    actor = Actor(survey.company, user, publishes=survey.choices.fire_rules, defers_rules=True)
    planner = (DealPlanner if table.kind == DEALS else ContactPlanner)(survey, outcome)
    writer, done = Writer(planner, actor, dry_run=dry_run), 0
    for numbers, plans in in_turns(_chunks(survey, planner), 1):
        with background_turn() if dry_run else paced_transaction():
            writer.write([plan for plan in plans if plan.row > outcome.last_row])
            done, outcome.last_row = done + len(numbers), max(outcome.last_row, numbers[-1])
            progress(done, outcome)
        planner.customers.remember_drafts()
    outcome.rejected = sorted(dict(outcome.rejected + outcome.unwritten).items())
    return outcome


def _chunks(survey: Survey, planner: Planner) -> Iterator[tuple[list[int], list[RowPlan]]]:
    """The numbers of the next rows, and the plans of those that are not rejected."""
    reader, rows = Reader(survey), iter(survey.table)
    while chunk := list(islice(rows, chunk_size(CHUNK))):
        plans = []
        for number, cells in chunk:
            try:
                plan = planner.match(number, values := reader.read(cells))
            except Rejected as reason:
                planner.outcome.rejected.append((number, str(reason)))
                continue
            plan.stand_ins = values.stand_ins
            plans.append(plan)
            for notice in values.notices:
                planner.outcome.notice(notice, number)
        yield [number for number, _cells in chunk], plans


def folder() -> Path:
    path = Path(settings.DATA_DIR) / "imports"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def turn_to_import(company_id: int) -> Iterator[bool]:
    """Whether it is ours. Two imports at once would each create what neither has found.

    The lock is a file's, so it ends with its process, however that ends.
    """
    with (folder() / f"company-{company_id}.lock").open("a") as file:
        yield locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)
