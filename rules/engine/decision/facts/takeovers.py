"""What a replaced rule's job is about can happen again. Then only the workflow's run acts."""

from collections.abc import Mapping, Sequence

from django.db.models import Q

from firmspace.events.catalogue import STAGE_ENTERED
from firmspace.events.models import Event
from rules.actions.situation import Facts
from rules.models import Frequency, Job, Rule, Status
from rules.triggers import REVERSIBLE
from rules.triggers.base import REQUEST, first_type

# A start that still waits may yet be turned down by a frequency limit.
_STARTS_A_RUN = Q(status=Status.SUCCEEDED) | Q(ended_at=None, rule__frequency=Frequency.EVERY_TIME)


def load_takeovers(facts: Mapping[int, Facts], pairs: Sequence[tuple[Rule, Event]]) -> None:
    """Any job of the workflow is newer than what its old rules still have to do."""
    old = [(r, event) for r, event in pairs if r.replaced_by_id and first_type(event) in REVERSIBLE]
    if not old:
        return
    starts = Job.across_companies.filter(
        _STARTS_A_RUN,
        rule__in={rule.replaced_by_id for rule, _ in old},
        event__subject_id__in={event.subject_id for _, event in old},
    )
    # Neither a request nor entering just any stage repeats anything.
    repeats = starts.exclude(event__data__has_key=REQUEST).exclude(
        event__type=STAGE_ENTERED.name, rule__stage=None
    )
    rows = repeats.values_list("company", "rule", "event__subject_id", "event__type")
    for company_id, workflow_id, subject_id, event_type in rows:
        facts[company_id].begun_anew.add((workflow_id, subject_id or 0, event_type))
