"""What a colleague has open, and passing it on. Finished work keeps their name."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from firmspace.companies.configuration import configure
from firmspace.companies.models import Company, User
from firmspace.companies.team import colleagues
from firmspace.core.actor import Actor
from firmspace.core.batches import batches
from firmspace.crm.models import Deal, Stage, Task
from firmspace.crm.services import deals, notifications, tasks
from firmspace.events.records import Records
from firmspace.events.snapshots import snapshot
from rules.authoring.references import Slot, slots
from rules.authoring.service import rules
from rules.models import Incident, Review, Rule

_CHUNK = 500


@dataclass(frozen=True, slots=True)
class OpenWork:
    deals: QuerySet[Deal]
    tasks: QuerySet[Task]
    rules: list[Rule]
    incidents: QuerySet[Incident]
    reviews: QuerySet[Review]


def work_of(company: Company, user: User) -> OpenWork:
    return OpenWork(
        deals=Deal.objects.of(company).filter(owner=user, stage__kind=Stage.Kind.OPEN),
        tasks=Task.objects.of(company).filter(assignee=user, done=False),
        rules=[r for r in Rule.listed(company) if r.owner_id == user.pk or _naming(r, user)],
        incidents=Incident.objects.of(company).filter(owner=user, closed_at=None),
        reviews=Review.objects.of(company).filter(owner=user, status=Review.Status.OPEN),
    )


def hand_over(actor: Actor, leaver: User, successor: User) -> list[Rule]:
    """Runs inside the caller's transaction.

    Returns the rules that still name the leaver, because another fault keeps them from being saved.
    """
    company = actor.company
    work = work_of(company, leaver)
    _update(deals, actor, work.deals, owner=successor)
    _update(tasks, actor, work.tasks, assignee=successor)
    broken = []
    for rule in work.rules:
        # Saving the owner also locks the rule and reads its parameters afresh.
        owner = {"owner": successor} if rule.owner_id == leaver.pk else {}
        current = rules.update(actor, rule, **owner)
        try:
            rules.update(actor, current, params=_params_for(successor, current, leaver))
        except ValidationError:
            broken.append(current)
    work.incidents.update(owner=successor)
    work.reviews.update(owner=successor)
    for duty in ("operations_contact", "data_contact"):
        if Company.objects.filter(pk=company.pk, **{duty: leaver}).exists():
            configure(actor, **{duty: successor})
    with company.locale():
        body = _("You have taken over the open work of %(name)s.") % {"name": leaver}
    notifications.create(actor, user=successor, body=body, link="/tasks/")
    return broken


def _update(service: Records, actor: Actor, rows: QuerySet, **values: Any) -> None:
    locked = rows.select_for_update(of=["self"], no_key=True).order_by("pk")
    ids = [row.pk for row in locked.only("pk")]
    for batch in batches(ids, _CHUNK):
        service.update_all([(actor, pk, values) for pk in batch])


def _naming(rule: Rule, user: User) -> list[Slot]:
    """The parameters of the rule or its steps that hold this person, alone or in a list."""
    values = snapshot(rule)
    people = (slot for slot in slots(values) if slot.field.rows is colleagues)
    return [slot for slot in people if slot.group == "params" and user.pk in slot.ids(values)]


def _params_for(successor: User, rule: Rule, leaver: User) -> dict[str, Any]:
    values = deepcopy(snapshot(rule))
    for slot in _naming(rule, leaver):
        holder = slot.holder(values)
        if isinstance(holder[slot.name], list):
            ids = (successor.pk if pk == leaver.pk else pk for pk in holder[slot.name])
            holder[slot.name] = list(dict.fromkeys(ids))
        else:
            holder[slot.name] = successor.pk
    return dict(values["params"])
