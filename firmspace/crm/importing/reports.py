"""What the page shows of an upload, in a form that can be stored until someone looks."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.crm.importing.outcome import ImportOutcome
from firmspace.crm.importing.records.preview import MOST_SHOWN
from firmspace.crm.importing.survey import MAX_STAGES, Survey

SAMPLES, REJECTIONS_SHOWN = 3, 20
UNANSWERED = "?"  # in place of a column's field


def rejected_rows(survey: Survey, reasons: dict[int, str]) -> Iterator[list[object]]:
    """As they were, to be mended and imported; the two columns in front are then left out."""
    yield [_("Row in the file"), _("Why it was rejected"), *survey.table.headings]
    if reasons:
        yield from ([row, reasons[row], *cells] for row, cells in survey.table if row in reasons)


def layout(survey: Survey) -> dict[str, Any]:
    table = survey.table
    top = [cells for _row, cells in islice(table, 50)]

    def samples(at: int) -> list[str]:
        cells = dict.fromkeys(one_line(cells[at], 40) for cells in top if cells[at:] and cells[at])
        return list(cells)[:SAMPLES]

    def field(at: int) -> str:
        return UNANSWERED if at in survey.questions else survey.fields[at]

    return {
        "kind": table.kind,
        "sheets": table.sheets,
        "labels": list(survey.labels.items()),
        "columns": [
            {"heading": heading, "field": field(at), "samples": samples(at)}
            for at, heading in enumerate(table.headings)
        ],
        "stages": [one_line(name, 100) for name in survey.stage_names][:MAX_STAGES],
    }


def summary(outcome: ImportOutcome) -> dict[str, Any]:
    return outcome.counts() | {
        "kind": outcome.kind,
        "rejected": len(outcome.rejected),
        "first_rejected": outcome.rejected[:REJECTIONS_SHOWN],
        "remarks": outcome.remarks(),
        "assumed_encoding": outcome.assumed_encoding,
        "records": {
            result: [record for record in outcome.records if record["result"] == result]
            for result in MOST_SHOWN
        },
    }
