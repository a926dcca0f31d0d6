"""Another rule's job has ended. The event has `after`, beside all that the job's own event had."""

from collections.abc import Collection, Iterable, Sequence

from django.utils.translation import gettext, gettext_lazy as _

from firmspace.crm.describe import Data
from firmspace.events.models import Event
from rules.actions.params import Params, Reference
from rules.actions.situation import Situation
from rules.actions.verdicts import Skip
from rules.models import Job, Rule, Status
from rules.triggers.base import Trigger, first_type
from rules.triggers.records.documents import DOCUMENT_GROUPS


class FollowParams(Params):
    rule_id = Reference(
        lambda company: Rule.listed_rules(company).order_by("name"),
        "unknown_rule",
        label=_("Which rule"),
    )


class AfterRule(Trigger):
    params = FollowParams
    is_made_by_engine = True
    sentence = _("the rule %(rule)s has acted")

    def in_words(self, rule: Rule) -> str:
        if (leader := rule.follows) is None:
            return super().in_words(rule)
        name = _("“%(name)s” (deleted)") if leader.archived_at else _("“%(name)s”")
        if leader.replaced_by_id and not rule.replaced_by_id:
            name = _("“%(name)s” (replaced by a workflow)")
        return self.sentence % {"rule": name % {"name": leader.name}}

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        if after := event.data.get("after"):
            return bool(after["rule_id"] == rule.follows_id)
        return super().is_meant_for(rule, event)


class AfterFailure(AfterRule):
    sentence = _("the rule %(rule)s has failed")

    def still_holds(self, situation: Situation) -> Skip | None:
        job = situation.facts.get(Job, _failed_job_id(situation.event))
        if job and job.status == Status.SUCCEEDED:
            return Skip("no_longer_true", gettext("The job that failed has succeeded since."))
        return None

    def records_for(self, events: Sequence[Event]) -> Iterable[Job]:
        return Job.across_companies.filter(pk__in=set(map(_failed_job_id, events)))


_GROUPS = (*DOCUMENT_GROUPS, "task")  # the sequence's first trigger says which are filled
RULE_SUCCEEDED = AfterRule("rule.succeeded", _("another rule has acted"), _GROUPS)
RULE_FAILED = AfterFailure("rule.failed", _("another rule has failed"), _GROUPS)
FOLLOWING = (RULE_SUCCEEDED.name, RULE_FAILED.name)
_WRITABLE = ("stage", "owner")


def _failed_job_id(event: Event) -> int | None:
    job_id: int | None = event.data.get("after", {}).get("job_id")
    return job_id


def ending_event(
    event: Event,
    rule_id: int,
    job_id: int | None,
    status: Status,
    stage_id: int | None,
    deal: Data | None = None,
    rewritten: Collection[str] = (),
) -> Event:
    """Unpublished. It is about the same record as the job's event, and carries the same data.

    Only the stage, the owner and the groups that the action has `rewritten` are taken anew, from
    the `deal` and its customer as the job has left them.
    """
    after = {"rule_id": rule_id, "job_id": job_id, "first_type": first_type(event)}
    anew = {*_WRITABLE, *rewritten}
    written = {group: values for group, values in (deal or {}).items() if group in anew}
    return Event(
        type=(RULE_SUCCEEDED if status == Status.SUCCEEDED else RULE_FAILED).name,
        subject_type=event.subject_type,
        subject_id=event.subject_id,
        deal_id=event.deal_id,
        stage_id=stage_id,
        contact_id=event.contact_id,
        data=event.data | written | {"after": after},
    )
