"""A job that someone asks for. Its event is stored but not published, so no other rule hears it."""

from hashlib import sha256

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.validation import conflict
from firmspace.events.models import Event
from firmspace.events.once import claim_once
from rules.engine.enqueue.jobs import enqueue
from rules.models import Job, Mode, Rule
from rules.triggers.base import REQUEST


@transaction.atomic
def request_job(actor: Actor, rule: Rule, event: Event, fingerprint: str) -> tuple[Job, bool]:
    """The one job of this rule, record and fingerprint, and whether it is new.

    The event is the one with which the rule's chain would have begun.
    """
    digest = sha256(fingerprint.encode()).hexdigest()
    key = f"request:{rule.pk}:{event.subject_type}:{event.subject_id}:{digest}"
    if not claim_once(actor.company, [key]):
        if job := rule.jobs.filter(**{f"event__data__{REQUEST}__key": key}).first():
            return job, False
        message = _("This job was asked for long ago, and is no longer stored.")
        raise conflict("fingerprint", message, "already_requested")
    if rule.mode == Mode.OFF:
        raise conflict("rule_id", _("This rule is off."), "rule_off")
    event.company, event.at, event.trace_id = actor.company, timezone.now(), actor.trace_id
    asked = {"rule_id": rule.pk, "user_id": actor.user_id, "key": key}
    event.type, event.data[REQUEST] = rule.trigger, asked | {"first_type": event.type}
    event.save()
    return enqueue([(actor, event, rule)])[0], True
