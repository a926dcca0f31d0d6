"""A run's story: what is done, what it waits for, and what is next."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import Contact, Deal
from firmspace.web.retelling import retold
from rules.inbox import deliveries
from rules.models import Attempt, Job, Review, Rule, Run, RunStatus
from rules.models.rule import BRANCH
from rules.simulation.present.outlook import Entry
from rules.simulation.workflows.choices import values_in_words
from rules.simulation.workflows.paths import Path, paths_ahead
from rules.views.jobs import with_results
from rules.workflows.tree import THEN, Step, by_key
from rules.workflows.wording import Wording, with_output_labels

RUNS_OF_A_RECORD = 10


class StepTitles:
    """Keep one for a whole page."""

    def __init__(self, company: Company) -> None:
        self.wording = Wording(company)
        self._steps: dict[int, dict[str, Step]] = {}

    def step(self, workflow: Rule, row: Rule) -> Step | None:
        if workflow.pk not in self._steps:
            self._steps[workflow.pk] = by_key(workflow.steps)
        return None if row.archived_at else self._steps[workflow.pk].get(row.step_key)

    def of(self, workflow: Rule, row: Rule) -> str:
        if (step := self.step(workflow, row)) is None:
            return _("%(name)s (deleted step)") % {"name": row.name.rpartition(" · ")[2]}
        # Without its delay: the timeline gives the time itself.
        return with_output_labels(workflow, self.wording.title(step | {"delay": "now"}))


@dataclass(frozen=True, slots=True)
class Visit:
    """A step that the run has come to."""

    title: str
    readable: Callable[[str], str]
    step: Step | None  # as it is now, unless it has been deleted
    job: Any  # from `with_results`
    delivery: Job | None
    approval: Review | None = None  # the one that is open, or has been given

    @property
    def is_unchanged(self) -> bool:
        """If so, its question can be worded anew, in the reader's language."""
        return self.step is not None and self.job.rule_version == self.job.rule.version

    @property
    def result(self) -> str:
        """The title has a choice's question, unless the step has been named or changed since."""
        job = self.job
        if job.run.status == RunStatus.STOPPED and job.message == retold(job.run.reason):
            return ""  # the run's end says it
        is_asked = self.is_unchanged and "name" not in (self.step or {})
        if not (is_asked and (branch := job.output.get("branch"))):
            message = str(job.message or "")
            return self.readable(message) if job.rule.action == BRANCH else message
        if job.is_wait:
            return _("It happened.") if branch == THEN else _("The time ran out.")
        return _("Yes.") if branch == THEN else _("No.")

    @property
    def compared(self) -> list[str]:
        """The values that a branch went by."""
        row = self.job.rule
        output = self.job.output if row.action == BRANCH else {}
        values = values_in_words(output, row if self.is_unchanged else None, row.company)
        return list(map(self.readable, values))


@dataclass(frozen=True, slots=True)
class RunTimeline:
    run: Run
    visits: list[Visit]
    # The steps to come, by their titles. Those after a blocked one have no prediction.
    ahead: list[tuple[str, Entry | None]]
    path: Path | None  # from the last visit on, if the records stay as they are


def runs_of(record: Deal | Contact) -> dict[str, Any]:
    """For its page: the newest runs, open ones first. A contact has those without a deal."""
    runs, is_deal = about_record(record), isinstance(record, Deal)
    runs = runs.order_by(F("ended_at").desc(nulls_first=True), "-pk")
    shown = list(runs.select_related("workflow", "event")[: RUNS_OF_A_RECORD + 1])
    deal_id = record.pk if is_deal else None
    return {
        "timelines": timelines_of(record.company, shown[:RUNS_OF_A_RECORD], deal_id),
        "more_runs": shown[RUNS_OF_A_RECORD:] and f"{'deal' if is_deal else 'contact'}={record.pk}",
    }


def about_record(record: Deal | Contact) -> QuerySet[Run]:
    runs = Run.objects.of(record.company_id)
    if isinstance(record, Contact):
        return runs.filter(contact_id=record.pk, deal_id=None)
    # By its steps, since a run that creates a deal has been about two.
    jobs = Job.objects.of(record.company_id).filter(deal_id=record.pk)
    return runs.filter(pk__in=jobs.values("run"))


def timelines_of(company: Company, runs: Sequence[Run], deal_id: int | None) -> list[RunTimeline]:
    """The number of queries does not depend on how many runs and steps there are."""
    if not runs:
        return []
    titles, by_id = StepTitles(company), {run.pk: run for run in runs}
    rows = Rule.objects.of(company).filter(workflow__in={run.workflow_id for run in runs}).in_bulk()
    stored = Job.objects.of(company).filter(run__in=by_id).select_related("rule__company", "run")
    stored = stored.annotate(rule_version=Attempt.of_last("rule_version"))
    jobs = with_results(stored.order_by("pk"))
    delivered, visits = deliveries.by_step(company, jobs), defaultdict(list)
    standing = Review.objects.of(company).filter(
        job__run__in=by_id, status__in=[Review.Status.OPEN, Review.Status.APPROVED]
    )
    approvals = {each.job_id: each for each in standing.select_related("decided_by")}
    for job in jobs:
        place = by_id[job.run_id].workflow, job.rule
        related = delivered.get(job.pk), approvals.get(job.pk)
        worded = titles.of(*place), partial(with_output_labels, place[0])
        visits[job.run_id].append(Visit(*worded, titles.step(*place), job, *related))

    paths = paths_ahead(company, runs, deal_id)

    def ahead(run: Run) -> list[tuple[str, Entry | None]]:
        if path := paths.get(run.pk):
            return [(titles.of(run.workflow, entry.job.rule), entry) for entry in path.steps[1:]]
        steps = (rows[node["id"]] for node in run.ahead[1:] if run.is_open)
        return [(titles.of(run.workflow, step), None) for step in steps if not step.archived_at]

    return [RunTimeline(run, visits[run.pk], ahead(run), paths.get(run.pk)) for run in runs]
