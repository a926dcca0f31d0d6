"""Counts what rules with a frequency limit have done. Write under the company's lock."""

from collections.abc import Iterable

from django.utils import timezone

from rules.engine.decision.facts.loading import earlier_uses
from rules.models import Job, Rule, Use
from rules.models.memory import record_of


def spend(jobs: Iterable[Job]) -> None:
    """In the transaction of the effect; of a call, in the one that says "about to send"."""
    now = timezone.now()
    Use.across_companies.bulk_create(
        [Use.by(job.rule, job.event, now) for job in jobs if job.rule.has_frequency_limit],
        update_conflicts=True,
        unique_fields=["rule", "record", "event_id"],
        update_fields=["at"],
    )


def give_back(job: Job) -> None:
    """The job's call is known not to have arrived."""
    uses = Use.objects.of(job.company_id).filter(rule=job.rule_id, event_id=job.event_id)
    uses.filter(record=record_of(job.event)).delete()


def recall(rule: Rule) -> None:
    """The rule has just been given its limit. What its stored jobs have done counts too."""
    Use.across_companies.bulk_create(earlier_uses(rule), batch_size=1000, ignore_conflicts=True)
