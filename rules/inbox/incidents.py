"""Working off incidents. The engine moves the jobs; here the incident keeps the story."""

import secrets
from collections.abc import Callable, Sequence
from copy import copy

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from firmspace.companies.models import User
from firmspace.core.actor import Actor
from firmspace.core.batches import batches
from firmspace.core.locks import lock_companies, paced_transaction
from firmspace.core.validation import check_references
from rules.engine import by_hand
from rules.engine.queue import transitions
from rules.engine.queue.transitions import STUCK, rows_of
from rules.engine.results import incidents
from rules.models import Incident, Intervention, Job

CHUNK = 200  # jobs a transaction

Act = Callable[[Actor, by_hand.Jobs], int]


def settle_all(actor: Actor, jobs: QuerySet[Job], act: Act) -> int:
    """Apply one of `by_hand`'s acts to those of the jobs that are stuck. Returns how many."""
    stuck = jobs.filter(STUCK).order_by("pk")
    ids, count = list(stuck.values_list("pk", flat=True)), 0
    for chunk in batches(ids, CHUNK):
        with paced_transaction():
            count += act(actor, stuck.filter(pk__in=chunk))
    return count


@transaction.atomic
def settle_one(actor: Actor, jobs: QuerySet[Job], act: Act) -> int:
    """As `settle_all`, for a job that was singled out: only such a one is retried if unknown."""
    job = jobs.filter(STUCK).select_for_update(no_key=True).first()
    return act(actor, job) if job else 0


@transaction.atomic
def hand_over(actor: Actor, incident: Incident, owner: User) -> bool:
    """Give the whole incident to a colleague. False if it is closed, or theirs already."""
    # Jobs are locked before the company, as everywhere.
    list(incident.jobs.filter(STUCK).order_by("pk").select_for_update(no_key=True).values("pk"))
    lock_companies([actor.company.pk])
    others = Incident.objects.of(actor.company).filter(closed_at=None).exclude(owner=owner)
    current = others.filter(pk=incident.pk).first()
    if current is None:
        return False
    _assign(actor, current, owner)
    _take(actor, current.jobs.all(), owner)
    return True


@transaction.atomic
def split_off(actor: Actor, incident: Incident, jobs: QuerySet[Job], owner: User) -> int:
    """Give some jobs to a colleague, in a new incident. Later failures join the old one."""
    taken = _take(actor, jobs.filter(incident=incident), owner)
    if not taken:
        return 0
    lock_companies([actor.company.pk])
    part = copy(incident)
    part.pk, part.outage, part.closed_at = None, False, None
    part.cause = f"{incident.cause.partition(' #')[0]} #{secrets.token_hex(8)}"
    if message := taken[0].tries.values_list("message", flat=True).last():
        part.message = message  # the old one may name a customer who is not among these
    _assign(actor, part, owner)
    count = transitions.refile(rows_of(taken), part.pk)
    incidents.close_finished(actor.company.pk)
    return count


def _take(actor: Actor, jobs: QuerySet[Job], owner: User) -> Sequence[Job]:
    return by_hand.take(actor, jobs, STUCK, Intervention.Kind.REASSIGN, str(owner))


def _assign(actor: Actor, incident: Incident, owner: User) -> None:
    incident.owner, incident.assigned_by, incident.assigned_at = owner, actor.user, timezone.now()
    check_references([incident], ["owner_id"])
    incident.save()
    incidents.tell_owner(incident)
