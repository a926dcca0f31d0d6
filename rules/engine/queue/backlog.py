"""What a sweep has left for the next."""

from django.utils import timezone

from firmspace.companies.models import Company, Operation
from rules.engine.queue.due import IN_HOUSE, due_jobs
from rules.engine.queue.lanes import find_lanes


def remaining(only: Company | None = None) -> int:
    """The due jobs that wait for nothing but a sweep: for no person, switch, outage or rest."""
    now = timezone.now()
    local = due_jobs(now).filter(IN_HOUSE).exclude(company__operation=Operation.STOPPED)
    lanes = [lane for lane in find_lanes(now, only) if lane.width and not lane.is_down]
    rows = [local.filter(company=only) if only else local, *(lane.due(now) for lane in lanes)]
    return sum(jobs.count() for jobs in rows)
