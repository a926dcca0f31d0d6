import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils import translation
from tqdm import tqdm

from firmspace.companies.models import Company
from firmspace.core.text import folded, one_line
from firmspace.crm.importing.choices import Choices, FileRefused
from firmspace.crm.importing.headings import FIELDS
from firmspace.crm.importing.notices import Notice
from firmspace.crm.importing.outcome import ImportOutcome
from firmspace.crm.importing.records.preview import NEW
from firmspace.crm.importing.run import import_rows, opened, turn_to_import
from firmspace.crm.importing.survey import Survey
from firmspace.crm.importing.values.dates import DAY_FIRST, MONTH_FIRST
from firmspace.crm.importing.values.numbers import COMMA, POINT
from firmspace.crm.models import Stage
from firmspace.site.management.base import FirmspaceCommand, Report, company_named, sigterm_as_exit

ADVICE = {
    "dates": f"Add --dates {DAY_FIRST} or --dates {MONTH_FIRST}.",
    "decimal": f"Add --decimal {POINT} or --decimal {COMMA}.",
    "encoding": "Save it as UTF-8, or name its encoding, as in --encoding mac-roman.",
    "columns": "Say what a column holds with --column HEADING=FIELD, or skip it with HEADING=.",
    "consent": "Answer with --column HEADING=FIELD: email_opt_out if yes means no e-mail, "
    "email_consent if no does, email_consent_required if all but yes does, email_status if only "
    "words like “unsubscribed” do, or no FIELD to leave the column out.",
}


class Command(FirmspaceCommand):
    help = "Import deals or contacts from a CSV or XLSX file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", metavar="FILE", type=Path)
        add("--company", metavar="SLUG", required=True)
        add("--dry-run", action="store_true", help="report the same, and write nothing")
        add("--fire-rules", action="store_true", help="let rules react, from the next sweep on")
        add("--overwrite", action="store_true", help="even what was changed here since")
        add("--kind", choices=list(FIELDS), default="", help="if the headings do not tell")
        add("--dates", choices=[DAY_FIRST, MONTH_FIRST], default="", help="how to read 03/04/2027")
        add("--decimal", choices=[POINT, COMMA], default="", help="the decimal sign")
        add("--encoding", default="", help="of a CSV file, if not Unicode or the local Windows one")
        add("--sheet", metavar="NAME", default="", help="of a workbook")
        repeated: dict[str, Any] = {"action": "append", "default": [], "type": pair}
        add("--column", metavar="HEADING=FIELD", help="no FIELD leaves it out", **repeated)
        add("--stage", metavar="THEIRS=OURS", help="use an existing stage", **repeated)

    def run(self, **options: Any) -> Report:
        company, path = company_named(options["company"]), Path(options["file"])
        plain = ("kind", "encoding", "sheet", "dates", "decimal", "fire_rules", "overwrite")
        choices = Choices(
            columns=dict(options["column"]),
            stages={theirs: _stage_id(company, ours) for theirs, ours in options["stage"]},
            **{name: options[name] for name in plain},
        )
        if not path.is_file():
            raise CommandError(f"There is no file {str(path)!r}.")
        try:
            with turn_to_import(company.pk) as is_ours, translation.override("en"):
                if not (is_ours or options["dry_run"]):
                    raise CommandError("Another import of this company is running.")
                with sigterm_as_exit(), opened(path, company, choices) as survey:
                    outcome = _with_progress_bar(survey, options["dry_run"])
                return Report(_summary(outcome, options["dry_run"]), outcome.as_json())
        except FileRefused as refusal:
            advice = ADVICE.get(refusal.choice, "")
            raise CommandError(" ".join(f"{refusal} {advice}".split())) from refusal
        except OSError as error:
            raise CommandError(f"The import cannot go on: {error}") from error


def pair(text: str) -> tuple[str, str]:
    left, right = text.rsplit("=", 1)
    return left.strip(), right.strip()


def _stage_id(company: Company, name: str) -> int:
    for stage in Stage.objects.of(company):
        if folded(stage.name) == folded(name):
            return stage.pk
    raise CommandError(f"--stage: The company has no stage {name!r}.")


def _with_progress_bar(survey: Survey, dry_run: bool) -> ImportOutcome:
    bar = None  # it appears once the file is accepted, so that a refusal stays one line

    def progress(rows: int, outcome: ImportOutcome) -> None:
        nonlocal bar
        if bar is None:
            interval = 0.1 if sys.stderr.isatty() else 10
            bar = tqdm(total=survey.table.count, unit=" rows", mininterval=interval)
        bar.update(rows - bar.n)

    try:
        return import_rows(survey, dry_run=dry_run, progress=progress)
    finally:
        if bar is not None:
            bar.close()


def _summary(outcome: ImportOutcome, dry_run: bool) -> str:
    lines = [
        f"{outcome.kind.title()}: {outcome.created} created, {outcome.updated} updated, "
        f"{outcome.unchanged} unchanged, {len(outcome.rejected)} rejected.",
        *outcome.remarks(),
        *(f"Row {row}: {reason}" for row, reason in outcome.rejected),
    ]
    if outcome.assumed_encoding:
        lines.append(
            f"The file was read as {outcome.assumed_encoding}. If letters look wrong, name its "
            "encoding, as in --encoding cp1250."
        )
    if Notice.KEPT in outcome.notices:
        lines.append("To overwrite what was changed here, add --overwrite.")
    if dry_run:
        lines += [*_records(outcome), "This was a dry run: nothing was written."]
    return "\n".join(lines)


def _records(outcome: ImportOutcome) -> Iterator[str]:
    for record in outcome.records:
        yield f"Row {record['row']}, {record['result']}: {one_line(record['name'], 300)}"
        for field in record["fields"]:
            before, after = field["before"] or "(empty)", field["after"]
            if field["kept"]:
                yield f"  {field['label']}: {before} stays; the file says {after}"
            elif record["result"] == NEW:
                yield f"  {field['label']}: {after}"
            else:
                yield f"  {field['label']}: {before} -> {after}"
    if more := outcome.created + outcome.updated + outcome.kept - len(outcome.records):
        yield f"And {more} more, which are not shown."
