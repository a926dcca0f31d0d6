"""What lies ahead, for the pages about deals and jobs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone

from firmspace.crm.models import Deal
from rules.engine.decision.timing import planned_time
from rules.models import Job
from rules.simulation.forecast import MOST_DAYS, Forecast
from rules.simulation.present.outlook import Entry

register = template.Library()

BOUND = 200  # other deals' jobs and timers that a deal's page takes into account


@register.simple_tag
def work_ahead(deal: Deal, limit: int, timelines: Sequence[Any] = ()) -> list[Entry]:
    """Without the steps that the page's `timelines` show."""
    shown = {timeline.run.pk for timeline in timelines}
    entries = Forecast(deal.company, MOST_DAYS, deal_id=deal.pk, bound=BOUND)
    steps = sum(len(timeline.ahead) + 1 for timeline in timelines)
    return [entry for entry in entries[: limit + steps] if entry.job.run_id not in shown][:limit]


@register.filter
def planned_at(job: Job) -> datetime:
    return planned_time(job.rule, job.run_at, timezone.now())


@register.filter
def with_repeats(entries: Iterable[Entry]) -> list[tuple[Entry, list[Entry]]]:
    """Jobs of one rule that do not exist yet and come to the same are named once."""
    alike: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        foreseen = entry.job.rule_id, entry.prediction.verdict, entry.depends_on, entry.waits_for
        alike[entry.job.pk or foreseen].append(entry)
    return [(first, repeats) for first, *repeats in alike.values()]
