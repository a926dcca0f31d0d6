"""Files that came through the page. They are previewed and imported outside any request."""

import logging
import threading
import traceback
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import OperationalError, connection
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.core.text import one_line
from firmspace.crm.importing import reports
from firmspace.crm.importing.choices import Choices, FileRefused
from firmspace.crm.importing.outcome import ImportOutcome
from firmspace.crm.importing.run import folder, import_rows, opened, turn_to_import
from firmspace.crm.importing.survey import Survey
from firmspace.crm.models import Upload
from firmspace.web.spreadsheets import write_csv

logger = logging.getLogger(__name__)

State = Upload.State
KEPT_FOR = timedelta(days=7)


class Superseded(Exception):
    """A person has discarded the upload meanwhile."""


def file_of(upload: Upload) -> Path:
    return folder() / f"{upload.key}.upload"


def rejected_rows_of(upload: Upload) -> Path:
    return folder() / f"{upload.key}.rejected"


def receive(actor: Actor, file: UploadedFile) -> Upload:
    upload = Upload(company=actor.company, user=actor.user, name=one_line(file.name or "", 200))
    with file_of(upload).open("wb") as stored:
        stored.writelines(file.chunks())
    upload.language = translation.get_language()
    upload.save()
    return upload


def check_again(upload: Upload, choices: Choices) -> None:
    _move(upload, State.READY, state=State.CHECKING, choices=asdict(choices), rows_done=0)


def confirm(upload: Upload) -> None:
    if not upload.problem:
        _move(upload, State.READY, state=State.IMPORTING, rows_done=0)


def try_again(upload: Upload) -> None:
    _move(upload, State.FAILED, state=State.IMPORTING, problem="")


def discard(upload: Upload) -> None:
    """An import under way stops, and what it has written stays."""
    upload.delete()
    file_of(upload).unlink(missing_ok=True)
    rejected_rows_of(upload).unlink(missing_ok=True)


def _move(upload: Upload, start: str, **values: Any) -> bool:
    rows = Upload.objects.of(upload.company_id).filter(pk=upload.pk, state=start)
    return bool(rows.update(**values))


def start_work(company_id: int) -> None:
    """The thread ends with its process, and `resume_uploads` then takes the work up again."""

    def run() -> None:
        with closing(connection):
            work(company_id)

    threading.Thread(target=run, name="import", daemon=True).start()


def resume_uploads(only: Company | None) -> None:
    busy = Upload.objects.of_one_or_all(only).filter(state__in=Upload.BUSY)
    for company_id in set(busy.values_list("company", flat=True)):
        work(company_id)


def discard_old_uploads(only: Company | None) -> None:
    """They are full of personal data."""
    old = Upload.objects.of_one_or_all(only).filter(created_at__lt=timezone.now() - KEPT_FOR)
    for upload in old.exclude(state__in=Upload.BUSY):
        discard(upload)


def work(company_id: int) -> None:
    busy = Upload.objects.of(company_id).filter(state__in=Upload.BUSY).order_by("pk")
    with turn_to_import(company_id) as is_ours:
        # A file that is not here is in the data folder of another machine.
        while is_ours and (upload := next((u for u in busy.all() if file_of(u).exists()), None)):
            try:
                with translation.override(upload.language):
                    _work_on(upload)
            except OperationalError:
                logger.warning("Upload %s waits for the database", upload.pk)
                return


def _work_on(upload: Upload) -> None:
    is_real = upload.state == State.IMPORTING
    result: dict[str, Any] = {"state": State.FAILED if is_real else State.READY, "problem": ""}
    try:
        with opened(file_of(upload), upload.company, Choices(**upload.choices)) as survey:
            try:
                result["report"] = reports.summary(_import(upload, survey, is_real))
            finally:
                result["layout"] = reports.layout(survey)
        if is_real:
            result |= {"state": State.DONE, "layout": {}}
            del result["report"]["records"]  # after an interruption they are not the first
    except Superseded:
        return
    except FileRefused as refusal:
        result |= {"problem": str(refusal), "report": {"choice": refusal.choice}}
    except OperationalError:
        raise
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))  # its text may quote a row
        logger.error("Upload %s failed: %s\n%s", upload.pk, type(error).__name__, frames)
        result["problem"] = _("An unexpected error stopped the work. The server's log has more.")
    if not _move(upload, upload.state, **result):
        rejected_rows_of(upload).unlink(missing_ok=True)
    if result["state"] == State.DONE:
        file_of(upload).unlink(missing_ok=True)


def _import(upload: Upload, survey: Survey, is_real: bool) -> ImportOutcome:
    def progress(rows: int, outcome: ImportOutcome) -> None:
        values: dict[str, Any] = {"rows_done": rows, "rows": survey.table.count}
        if is_real:
            values["checkpoint"] = outcome.checkpoint()
        if not _move(upload, upload.state, **values):
            raise Superseded

    so_far = ImportOutcome(**upload.checkpoint)
    outcome = import_rows(
        survey, upload.user, dry_run=not is_real, outcome=so_far, progress=progress
    )
    with rejected_rows_of(upload).open("w", encoding="utf-8", errors="replace", newline="") as file:
        write_csv(file, reports.rejected_rows(survey, dict(outcome.rejected)))
    return outcome
