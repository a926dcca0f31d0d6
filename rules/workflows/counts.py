"""What became of the runs at each step of a workflow."""

from dataclasses import dataclass

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.urls import reverse
from django.utils.translation import pgettext_lazy

from rules.actions.flow import FLOW
from rules.models import Job, Review, Rule, RunStatus, Status


class AtStep(TextChoices):
    WAITING = "waiting", pgettext_lazy("runs at a step", "waiting")
    PASSED = "passed", pgettext_lazy("runs at a step", "passed")
    SKIPPED = "skipped", pgettext_lazy("runs at a step", "skipped")
    FAILED = "failed", pgettext_lazy("runs at a step", "failed")
    STOPPED = "stopped", pgettext_lazy("runs at a step", "stopped here")


_UNAPPROVED = Review.across_companies.filter(
    job=OuterRef("pk"), status__in=[Review.Status.REJECTED, Review.Status.EXPIRED]
)
# Of a step's job. The first that fits counts.
_AT_STEP = Case(
    When(ended_at=None, then=Value(AtStep.WAITING)),
    When(Q(status=Status.SUCCEEDED) | Q(code="shadow"), then=Value(AtStep.PASSED)),
    When(status__in=[Status.FAILED, Status.UNKNOWN], then=Value(AtStep.FAILED)),
    When(run__status=RunStatus.STOPPED, run__step=F("rule"), then=Value(AtStep.STOPPED)),
    When(~Q(error_class=""), then=Value(AtStep.FAILED)),  # and has been discarded since
    When(Exists(_UNAPPROVED), then=Value(AtStep.FAILED)),  # its run took the steps for a failure
    default=Value(AtStep.SKIPPED),
)


@dataclass(frozen=True, slots=True)
class RunCount:
    number: int
    label: str
    url: str  # of the list of those runs


def step_counts(workflow: Rule) -> dict[str, dict[str, RunCount]]:
    """By step key and `AtStep`, noughts included, of all runs that are stored. Two queries."""
    keys = dict(workflow.step_rows.filter(archived_at=None).values_list("pk", "step_key"))
    jobs = with_at_step(Job.objects.of(workflow.company_id).filter(rule__in=keys))
    rows = jobs.values_list("rule", "at_step").annotate(Count("pk")).order_by()
    numbers = {(pk, what): number for pk, what, number in rows}
    return {
        key: {
            what: RunCount(numbers.get((pk, what), 0), str(label), runs_url(workflow, key, what))
            for what, label in AtStep.choices
        }
        for pk, key in keys.items()
    }


def with_at_step(jobs: QuerySet[Job]) -> QuerySet:
    return jobs.annotate(at_step=_AT_STEP)


def runs_url(workflow: Rule, key: str = "", what: str = "") -> str:
    query = {"workflow": workflow.pk, "step": key, "there": what}
    return reverse("runs", query={name: value for name, value in query.items() if value})


def without_steering(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """For figures on what was done. A run that begins, branches or has waited has done nothing."""
    steering = Rule.across_companies.filter(action__in=[action.name for action in FLOW])
    return jobs.exclude(rule__in=steering, status=Status.SUCCEEDED)


def jobs_with_steps(rule: Rule) -> QuerySet[Job]:
    """A rule's jobs. A workflow's take in those of its steps, deleted or not."""
    ids = [rule.pk, *rule.step_rows.values_list("pk", flat=True)]
    return Job.objects.of(rule.company_id).filter(rule__in=ids)
