"""What people have made of the AI's readings. An answered approval is the only record of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone

from firmspace.assistant.extraction.asking import Assignment
from firmspace.assistant.extraction.fields import WantedField, wanted_fields
from firmspace.assistant.extraction.values import Values
from firmspace.core.text import ERASED
from rules.actions.outside.extraction.action import EXTRACT, assignment
from rules.actions.outside.extraction.findings import Findings
from rules.actions.outside.extraction.sources import first_event
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal
from rules.engine.decision.facts.digests import facts_of_jobs
from rules.engine.decision.facts.loading import attach_rules
from rules.models import Consultation, Review, Rule


@dataclass(frozen=True, slots=True)
class CorrectionCounts:
    rule: Rule
    read: int
    checked: int
    corrected: list[tuple[WantedField, int]]


def counts_of(rule: Rule) -> CorrectionCounts:
    answers = Consultation.objects.of(rule.company_id).filter(job__rule=rule)
    edits = list(_checked_for(rule).values_list("edit__values__replaced", flat=True))
    counts = Counter(name for replaced in edits for name in replaced or ())
    fields = wanted_fields(rule.params["fields"])
    read = answers.filter(write__has_key="values").count()
    return CorrectionCounts(rule, read, len(edits), [(f, counts[f.name]) for f in fields])


def _checked_for(rule: Rule) -> QuerySet[Review]:
    """The readings that a person has corrected or confirmed, unless their sender is erased."""
    reviews = Review.objects.of(rule.company_id).filter(job__rule=rule, action=EXTRACT.name)
    return reviews.filter(status=Review.Status.APPROVED).exclude(proposal__text=ERASED)


def examples_of(rule: Rule, limit: int) -> Iterator[tuple[Assignment, Values]]:
    """The newest texts as the step would put them today, each with what a person has settled.

    A field that has been added since, or has another type, has no settled value.
    """
    for review in _checked_for(rule).select_related("job__event").order_by("-pk")[:limit]:
        job, now, found = review.job, timezone.now(), Findings(Proposal(**review.edited))
        attach_rules([job])
        situation = Situation(rule, job.event, facts_of_jobs([job], now)[job.company_id], now)
        work = assignment(situation, found.proposal.text, first_event(situation).at)
        types = {field.name: field.type for field in work.fields}
        kept = (field.name for field in found.fields if types.get(field.name) == field.type)
        if settled := {name: found.values[name] for name in kept}:
            yield work, settled
