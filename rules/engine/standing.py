"""Checks that what a job is about still stands when it is due. No effects, no queries."""

from django.utils.translation import gettext as _

from firmspace.billing.models import Document, Status
from firmspace.crm.models import Stage, Task
from firmspace.events import catalogue
from rules.actions.situation import Situation
from rules.actions.verdicts import Refusal, Skip
from rules.engine.checks import Objection
from rules.engine.occasions import REQUEST, first_type
from rules.language.triggers import ARRIVALS

CLOSING_KINDS = {catalogue.DEAL_WON.name: Stage.Kind.WON, catalogue.DEAL_LOST.name: Stage.Kind.LOST}
_LEFT_STAGE = Objection("left_stage", lambda: _("The deal has left this stage."))


def still_in_stage(situation: Situation) -> Skip | None:
    stage_id, deal = situation.rule.stage_id, situation.deal
    if stage_id is None:
        return None
    if situation.event.deal_id is None:
        return Skip("rule_changed", _("The rule now needs a deal, and this event has none."))
    if deal is None:
        return Skip("record_deleted", _("The deal has been deleted."))
    if deal.stage_id != stage_id or (
        _happened_again(situation) and situation.event.type in ARRIVALS
    ):
        return _LEFT_STAGE.to(situation)
    return None


def record_exists(situation: Situation) -> Refusal | None:
    if situation.event.subject_id is not None and situation.subject is None:
        return Refusal("record_deleted", _("The record that this was about has been deleted."))
    return None


def still_true(situation: Situation) -> Skip | None:
    event, subject = situation.event, situation.subject
    if event.type in CLOSING_KINDS and situation.deal:
        stage = situation.facts.get(Stage, situation.deal.stage_id)
        if not stage or stage.kind != CLOSING_KINDS[event.type] or _happened_again(situation):
            return Skip("no_longer_true", _("The deal's outcome has changed since."))
    completed = event.type == catalogue.TASK_COMPLETED.name
    if completed and isinstance(subject, Task) and (not subject.done or _happened_again(situation)):
        return Skip("no_longer_true", _("The task has been reopened."))
    return None


def document_stands(situation: Situation) -> Skip | None:
    event, document = situation.event, situation.subject
    if not isinstance(document, Document):
        return None
    if document.status == Status.CANCELLED:
        return Skip("no_longer_true", _("The document has been cancelled."))
    if first_type(event) == "invoice.overdue" and document.status == Status.PAID:
        return Skip("no_longer_true", _("The invoice has been paid."))
    is_unpaid_again = first_type(event) == "invoice.paid" and document.status != Status.PAID
    if is_unpaid_again or _happened_again(situation):
        return Skip("no_longer_true", _("A payment has been taken back."))
    if REQUEST in event.data and not _has_happened(first_type(event), document):
        return Skip("no_longer_true", _("What the rule waits for is not true of this document."))
    if situation.deal and document.deal_id != event.deal_id:
        return Skip("no_longer_true", _("The document no longer belongs to this deal."))
    if document.contact_id not in (None, event.contact_id):
        return Skip("no_longer_true", _("The document now has another customer."))
    return None


def _has_happened(event_type: str, document: Document) -> bool:
    """A published event proves its fact. A request for a job does not."""
    verb = event_type.partition(".")[2]
    if verb == Status.SENT:
        return document.sent_at is not None
    return verb not in Status.values or verb == document.status


def _happened_again(situation: Situation) -> bool:
    """It was undone and done anew, as when a deal comes back. That job takes this one's place."""
    event = situation.event
    key = situation.rule.pk, event.subject_id or 0, event.type
    newest = situation.facts.newest_events.get(key, event.pk)
    return bool(newest != event.pk and (newest > event.pk or REQUEST not in event.data))
