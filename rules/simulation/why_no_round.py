"""What a timetable's next round would make of one deal."""

from collections.abc import Iterator

from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Operation
from firmspace.crm.models import Deal
from rules.engine.decision.digests import owner_of, why_unlisted
from rules.engine.decision.limits import in_rollout
from rules.models import Mode, Rule
from rules.simulation.predictions import moment
from rules.simulation.rounds import candidate, next_round
from rules.triggers.timetable.scopes import SCOPES
from rules.triggers.timetable.trigger import is_digest

RECORDS = 5  # of the deal's tasks or invoices, the latest


def round_lines(rule: Rule, deal: Deal) -> Iterator[tuple[str, str]]:
    """Each with the name of its record, unless that is the deal."""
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
