"""What rules remember from one job to the next. Neither is ever pruned."""

from datetime import datetime

from django.db import models

from firmspace.core.scoping import CompanyOwned
from firmspace.events.models import Event
from rules.models.rule import Rule


def record_of(event: Event) -> str:
    """Names the record that an event is about: of a mail, its sender. Empty if there is none."""
    candidates = [("deal", event.deal_id), ("contact", event.contact_id)]
    if event.subject_type == "message":
        candidates.reverse()
    else:
        candidates.insert(0, (event.subject_type, event.subject_id))
    return next((f"{kind} {pk}" for kind, pk in candidates if pk), "")


class Use(CompanyOwned):
    """A rule that may act only so often has acted on a record, or may have."""

    rule = models.ForeignKey("rules.Rule", models.CASCADE, related_name="+", db_index=False)
    record = models.CharField(max_length=60)
    event_id = models.BigIntegerField()
    at = models.DateTimeField()

    is_pending = False  # annotated: its call is under way, and may yet fail

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rule", "record", "event_id"], name="uses_of_a_record")
        ]

    @classmethod
    def by(cls, rule: Rule, event: Event, at: datetime) -> "Use":
        ids = {"company_id": rule.company_id, "rule_id": rule.pk, "event_id": event.pk}
        return cls(record=record_of(event), at=at, **ids)


class Turn(CompanyOwned):
    """Whose turn it was last, of the people that a rule assigns deals to."""

    rule = models.OneToOneField("rules.Rule", models.CASCADE, primary_key=True, related_name="+")
    user_id = models.BigIntegerField()
