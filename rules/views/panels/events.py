"""What has come of events, for the pages of forms and hooks. `jobs/of_event.html` shows it."""

from collections import defaultdict
from collections.abc import Collection

from firmspace.companies.models import Company
from rules.inbox import deliveries
from rules.models import Job, Run
from rules.views.jobs import with_results


def jobs_by_event(company: Company, event_ids: Collection[int | None]) -> dict[int, list[Job]]:
    """Each job has the `begun` run of a workflow, or the `delivery` of a mail that it queued."""
    heard = Job.objects.of(company).filter(event__in=event_ids).select_related("rule")
    jobs, found = with_results(heard.order_by("pk")), defaultdict(list)
    runs = Run.objects.of(company).filter(event__in=event_ids)
    begun = {(run.event_id, run.workflow_id): run for run in runs}
    delivering = deliveries.by_step(company, jobs)
    for job in jobs:
        job.begun, job.delivery = begun.get((job.event_id, job.rule_id)), delivering.get(job.pk)
        found[job.event_id].append(job)
    return found
