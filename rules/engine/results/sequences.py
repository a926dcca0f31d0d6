"""A job's success or final failure is an event for the rules that follow its rule."""

from collections import defaultdict
from collections.abc import Sequence

from firmspace.companies.models import Company
from firmspace.crm.models import Deal
from firmspace.events.once import claim_once
from firmspace.events.publishing import publish
from rules.engine.results.attempts import actor_of
from rules.engine.results.outcomes import Ending
from rules.models import Job, Status
from rules.triggers.sequences import ending_event

_HEARD = (Status.SUCCEEDED, Status.FAILED)


def publish_endings(endings: Sequence[Ending]) -> None:
    """In the transaction that ends the jobs. Where no rule follows, this makes no query."""
    heard = [
        (job, end.status) for job, end in endings if end.status in _HEARD and job.rule.followed
    ]
    first_failures = _first_failures([job for job, status in heard if status == Status.FAILED])
    heard = [(j, status) for j, status in heard if status != Status.FAILED or j in first_failures]
    # The next rule's stage is compared with where the deal is now: this job may have moved it.
    deals = Deal.across_companies.filter(pk__in={job.deal_id for job, _ in heard})
    stages = dict(deals.values_list("pk", "stage"))
    publications = []
    for job, status in heard:
        event = ending_event(job.event, job.rule_id, job.pk, status, stages.get(job.deal_id or 0))
        publications.append((actor_of(job, publishes=True), event))
    publish(publications)


def _first_failures(jobs: Sequence[Job]) -> set[Job]:
    """A job succeeds only once, but can fail again each time that a person retries it."""
    by_company: dict[Company, dict[str, Job]] = defaultdict(dict)
    for job in jobs:
        by_company[job.company][f"failed:{job.pk}"] = job
    return {keys[key] for company, keys in by_company.items() for key in claim_once(company, keys)}
