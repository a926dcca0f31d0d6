"""What a timetable's last round made of one deal, and what the next one would."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Operation
from firmspace.crm.models import Deal
from firmspace.events.once import is_claimed
from rules.actions.situation import Situation
from rules.engine.decision.checks.limits import in_rollout
from rules.engine.decision.facts.digests import owner_of, why_unlisted
from rules.engine.enqueue.rounds import once_key
from rules.models import Mode, Rule
from rules.simulation.past.facts import Past
from rules.simulation.predictions import moment
from rules.simulation.present.rounds import candidate, next_round
from rules.triggers.timetable.events import listing_event
from rules.triggers.timetable.scopes import SCOPES
from rules.triggers.timetable.trigger import is_digest, timetable_of

RECORDS = 5  # of the deal's tasks or invoices, the latest


def round_lines(
    rule: Rule, deal: Deal, versions: Sequence[tuple[datetime, Rule]]
) -> Iterator[tuple[str, str]]:
    """Each with the name of its record, unless that is the deal. `versions` come latest first."""
    rule.company = company = deal.company
    scope = SCOPES.get(rule.trigger_params.get("over", ""))
    if scope is None or not scope.deal:
        yield "", _("It follows a schedule, and is not about deals.")
        return
    if rule.mode == Mode.PAUSED or company.operation == Operation.STOPPED:
        yield "", _("Its schedule is on hold while the rule is paused or all rules are stopped.")
        return
    at = next_round(rule, timezone.now())
    yield "", _("Its next time: %(time)s") % {"time": moment(at, company)}
    rows = scope.model.objects.of(company).filter(scope.in_any_stage, **{scope.deal: deal.pk})
    if not (records := list(rows.order_by("-pk")[:RECORDS])):
        yield "", _("Nothing that belongs to this deal is among the records that it goes over.")
    for record in records:
        situation = candidate(rule, record, at)
        if left_out := why_unlisted(situation) or in_rollout(situation):
            line = _("As things stand, it will be left out. %(why)s") % {"why": left_out.message}
        elif is_digest(rule):
            line = _("As things stand, the digest for %(name)s will list it.")
            line %= {"name": owner_of(situation)}
        else:
            line = _("As things stand, it will get a job.")
        yield "" if record == deal else str(record), line
    for record, line in _left_out_last_time(rule, records, versions):
        yield "" if record == deal else str(record), line


def _left_out_last_time(
    rule: Rule, records: Sequence[Any], versions: Sequence[tuple[datetime, Rule]]
) -> Iterator[tuple[Any, str]]:
    """A round stores nothing about the records that it leaves out, so it is asked again."""
    company, timetable = rule.company, timetable_of(rule)
    assert timetable
    at = timetable.latest(timezone.now(), company.zone)
    then = next((version for saved_at, version in versions if saved_at <= at), None)
    took_place = is_claimed(company, [once_key(rule, company.day_of(at))])
    if not (records and took_place and then and timetable_of(then) == timetable):
        return
    then.company, past = company, Past(company, [then], at)
    past.load([listing_event(then, record, at) for record in records], at)
    for record in records:
        was = past.record(record._meta.model_name, record.pk, at)
        if was and getattr(was, "created_at", at) <= at:  # a document does not say
            event = listing_event(then, was, at)
            situation = Situation(then, event, past.at(at, event), at)
            if left_out := why_unlisted(situation) or in_rollout(situation):
                message = _("It was left out on %(time)s. %(why)s")
                yield record, message % {"time": moment(at, company), "why": left_out.message}
