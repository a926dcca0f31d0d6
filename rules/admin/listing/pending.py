"""What of each automation waits or needs a person, with the page that shows it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Count
from django.urls import reverse
from django.utils.translation import ngettext_lazy

from firmspace.companies.models import Role
from firmspace.core.actor import Actor
from rules.engine.queue.transitions import STUCK
from rules.inbox.items import open_reviews_for
from rules.models import Incident, Job, Run, RunStatus, Status

_STUCK = ngettext_lazy("%(count)d needs a person", "%(count)d need a person", "count")
_HELD = ngettext_lazy("%(count)d to approve", "%(count)d to approve", "count")
_QUEUED = ngettext_lazy("%(count)d job waiting", "%(count)d jobs waiting", "count")
_UNDER_WAY = ngettext_lazy("%(count)d run under way", "%(count)d runs under way", "count")

Counted = Iterator[tuple[int, str, int]]  # a rule's id, a page, and how many that page shows


@dataclass(frozen=True, slots=True)
class Pending:
    text: str
    url: str
    tone: str


def pending(actor: Actor, credited: Mapping[int, int]) -> dict[int, list[Pending]]:
    """`credited` names, for each rule and step, its automation. The most pressing comes first."""
    listed = set(credited.values())
    found = defaultdict(list)
    for words, tone, counted in (
        (_STUCK, "error", _stuck(actor)),
        (_HELD, "warning", _held(actor)),
        (_UNDER_WAY, "info", _under_way(listed)),
        (_QUEUED, "info", _queued(listed)),
    ):
        pages: dict[int, Counter[str]] = defaultdict(Counter)
        for rule_id, url, count in counted:
            if rule_id in credited:
                pages[credited[rule_id]][url] += count
        for pk, counts in pages.items():
            # Only incidents and approvals can be spread over several pages.
            url = next(iter(counts)) if len(counts) == 1 else reverse("inbox")
            found[pk].append(Pending(words % {"count": counts.total()}, url, tone))
    return found


def _stuck(actor: Actor) -> Counted:
    incidents = Incident.objects.of(actor.company).filter(closed_at=None)
    jobs = Job.across_companies.filter(STUCK, incident__in=incidents)
    for rule_id, incident_id, count in jobs.values_list("rule", "incident").annotate(Count("pk")):
        yield rule_id, reverse("incident", args=[incident_id]), count


def _held(actor: Actor) -> Counted:
    groups = open_reviews_for(actor, Role.ADMIN).values_list("job__rule", "reason")
    for rule_id, reason, count in groups.annotate(Count("pk")):
        yield rule_id, reverse("review_group", args=[rule_id, reason]), count


def _under_way(ids: set[int]) -> Counted:
    runs = Run.across_companies.filter(workflow__in=ids, ended_at=None, status=RunStatus.RUNNING)
    for pk, count in runs.values_list("workflow").annotate(Count("pk")):
        yield pk, reverse("runs", query={"workflow": pk, "status": RunStatus.RUNNING}), count


def _queued(ids: set[int]) -> Counted:
    """Of a workflow, those that have yet to start a run."""
    jobs = Job.across_companies.filter(rule__in=ids, status=Status.QUEUED)
    for pk, count in jobs.values_list("rule").annotate(Count("pk")):
        query = {"rule__id__exact": pk, "status__exact": Status.QUEUED}
        yield pk, reverse("admin:rules_job_changelist", query=query), count
