"""The end of a connection to another CRM, and of the jobs that depend on it."""

from django.db import transaction
from django.db.models import Q, QuerySet

from firmspace.connectors.models import CrmConnection
from firmspace.connectors.services import crm_connections
from firmspace.core.actor import Actor
from firmspace.core.batches import batches
from firmspace.crm.models import Deal
from rules.engine import by_hand
from rules.engine.enqueue import carry_rule
from rules.engine.queue import transitions
from rules.models import Job

CHUNK = 250


def relying_on(connection: CrmConnection) -> QuerySet[Job]:
    """The open jobs that would get a fresh look, and without the connection get none."""
    company, links = connection.company, connection.links.exclude(remote_id="")
    contacts, deals, tasks = (
        links.filter(kind=kind).values("record_id") for kind in ("contact", "deal", "task")
    )
    concerned = Deal.objects.of(company).filter(Q(pk__in=deals) | Q(contact__in=contacts))
    return Job.objects.of(company).filter(
        transitions.OPEN,
        Q(deal_id__in=concerned.values("pk"))
        | Q(event__contact_id__in=contacts)
        | Q(event__subject_type="task", event__subject_id__in=tasks),
        rule__built_in=False,
    )


@transaction.atomic
def disconnect(actor: Actor, connection: CrmConnection, *, cancel_jobs: bool) -> None:
    """The records stay as they are. Changes that have not been carried over never will be."""
    ending = list(carry_rule.unfinished(actor.company).values_list("pk", flat=True))
    if cancel_jobs:
        ending += relying_on(connection).values_list("pk", flat=True)
    # First, because cancelling a write while it is connected puts the CRM's value back.
    crm_connections.delete(actor, connection)
    for ids in batches(ending, CHUNK):
        by_hand.cancel(actor, Job.objects.of(actor.company).filter(pk__in=ids))
