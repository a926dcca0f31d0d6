from django.db import models

from firmspace.core.columns import WithoutCompanyIndex
from firmspace.core.scoping import CompanyOwned

ROUND = "round"  # in the data of an event that a timetable's timer has brought about


class Timer(WithoutCompanyIndex):
    """The next occurrence of one time rule for one record. It is deleted when it rings.

    A rule with a timetable has one for its next round, whose `record_id` is 0 until that begins.
    """

    rule = models.ForeignKey("rules.Rule", models.CASCADE, related_name="timers", db_index=False)
    record_id = models.BigIntegerField()
    # The date that it was set for. A blank one rings to no effect: while the rule's records are
    # still being read, it says that this record has been dealt with.
    stamp = models.CharField(max_length=40, blank=True)
    due_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "record_id"], name="one_timer")]
        indexes = [models.Index(fields=["company", "due_at"], name="due_timers")]


class TimerSetup(CompanyOwned):
    """A time rule has started, and not all the records of that moment have their timers yet."""

    rule = models.OneToOneField("rules.Rule", models.CASCADE, related_name="timer_setup")
    started_at = models.DateTimeField()
    last_record_id = models.BigIntegerField(default=0)


class Touch(CompanyOwned):
    """When someone last worked on a deal since it was created. It outlives the stored changes.

    It is no column of the deal, so that writing a note neither locks nor changes the deal.
    """

    deal = models.OneToOneField(
        "crm.Deal", models.CASCADE, primary_key=True, db_constraint=False, related_name="+"
    )
    at = models.DateTimeField()


class Arrival(CompanyOwned):
    """When a deal last changed its stage, as told by changes that have since been pruned."""

    deal = models.OneToOneField(
        "crm.Deal", models.CASCADE, primary_key=True, db_constraint=False, related_name="+"
    )
    at = models.DateTimeField()
