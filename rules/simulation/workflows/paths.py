"""The way that lies ahead of open runs, if the records stay as they are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from rules.engine.queue.transitions import OPEN
from rules.models import Job, Run, RunStatus
from rules.simulation.forecast import MOST_DAYS, Forecast
from rules.simulation.present.outlook import Entry

BOUND = 200  # other deals' jobs and timers that are taken into account


@dataclass(frozen=True, slots=True)
class Path:
    steps: Sequence[Entry]
    status: str  # with which the run would end, or `running` if that is too far off
    code: str
    reason: str

    @property
    def ending(self) -> str:
        sentences: dict[str, str] = {
            RunStatus.RUNNING: _("The run would still be under way."),
            RunStatus.FINISHED: _("The run would be finished."),
            RunStatus.STOPPED: _("The run would stop. %(reason)s"),
            RunStatus.BLOCKED: _("The run would need a person. %(reason)s"),
            RunStatus.FAILED: _("The run would end as failed. %(reason)s"),
        }
        return sentences[self.status] % {"reason": self.reason}


def paths_in(entries: Iterable[Entry]) -> dict[int, Path]:
    """By run."""
    runs, steps = {}, defaultdict(list)
    for entry in entries:
        if entry.run and entry.job.run_id:
            runs[entry.run.pk] = entry.run
            steps[entry.run.pk].append(entry)
    return {pk: Path(steps[pk], run.status, run.code, run.reason) for pk, run in runs.items()}


def paths_ahead(
    company: Company, runs: Iterable[Run], deal_id: int | None = None
) -> dict[int, Path]:
    """By run, from its open job on. One that has ended, or that needs a person, has none.

    It is quicker with the `deal_id`, if all the runs are about that deal.
    """
    if not (ids := [run.pk for run in runs if run.status == RunStatus.RUNNING]):
        return {}
    jobs = list(Job.objects.of(company).filter(OPEN, run__in=ids).select_related("event"))
    return paths_in(Forecast(company, MOST_DAYS, deal_id=deal_id, bound=BOUND).of_runs(jobs))
