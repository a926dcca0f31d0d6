"""What a rule, saved or not, would say about a real deal."""

from typing import Any

from django.utils import timezone

from firmspace.billing.describe import document_data
from firmspace.billing.models import WRITTEN_KINDS, Document
from firmspace.companies.team import Team
from firmspace.crm.describe import event_about, task_data
from firmspace.crm.models import Deal
from firmspace.events.models import Event
from rules.actions.situation import Situation
from rules.engine.decision.facts.digests import add_digests
from rules.models import Rule
from rules.simulation.past.changes import supposed_change
from rules.simulation.supposing import coming_in_again, situation_of
from rules.triggers import trigger_named
from rules.triggers.base import Trigger
from rules.triggers.chains import data_trigger, hears_intake
from rules.triggers.timetable.events import digest_event
from rules.triggers.timetable.trigger import SCHEDULE, is_digest

LISTED = 2000  # the records that a digest's preview looks at, for it follows each keystroke


def situation_on(rule: Rule, deal: Deal) -> Situation:
    """As if the rule's trigger had just happened to the deal. Nothing is stored."""
    if hears_intake(rule):
        return situation_on_intake(rule)[0]
    trigger = trigger_named(data_trigger(rule))
    if trigger is SCHEDULE or is_digest(rule):
        return _round_without_a_record(rule, deal)
    task = deal.tasks.last() if "task" in trigger.groups else None
    event = event_about(trigger, deal, deal=deal, data=task_data(task) if task else None)
    if "document" in trigger.groups:
        event.data |= document_data(_document_for(trigger.name, deal))
    event.data |= last_reported(trigger, deal)
    changed = deal if "deal" in trigger.groups else deal.contact
    event.data |= supposed_change(rule, changed, as_wanted=True)
    event.data = {group: data for group, data in event.data.items() if group in trigger.groups}
    event.company, event.at = rule.company, timezone.now()
    return situation_of(rule, event)


def situation_on_intake(rule: Rule, workflow: Rule | None = None) -> tuple[Situation, str]:
    """With a sentence that says which data it has. A step has that of its `workflow`."""
    event, supposes = coming_in_again(workflow or rule, timezone.now())
    return situation_of(rule, event), supposes


def _round_without_a_record(rule: Rule, deal: Deal) -> Situation:
    """A digest is that of the deal's owner."""
    now = timezone.now()
    event = Event(company=rule.company, type=SCHEDULE.name, at=now)
    if is_digest(rule):
        event = digest_event(rule, Team.of(rule.company).first_of(deal.owner_id), now)
    situation = situation_of(rule, event)
    add_digests([situation] if is_digest(rule) else [], LISTED)
    return situation


def last_reported(trigger: Trigger, deal: Deal) -> dict[str, Any]:
    """Of a trigger with `data`, what came last: about this deal, or else about anything."""
    if "data" not in trigger.groups:
        return {}
    events = trigger.reports(deal.company_id).order_by("at", "pk")
    event = events.filter(deal_id=deal.pk).last() or events.last()
    return {"data": event.data.get("data", {})} if event else {}


def _document_for(trigger: str, deal: Deal) -> Document:
    """The deal's newest that the trigger could be about, or else a made-up one."""
    kinds = [kind for kind, _label in WRITTEN_KINDS if trigger.startswith((kind, "document."))]
    today = deal.company.today()
    sample = Document(kind=kinds[0], number="0001", issue_date=today, due_date=today)
    sample.total = deal.amount or sample.total
    return deal.documents.filter(kind__in=kinds).last() or sample
