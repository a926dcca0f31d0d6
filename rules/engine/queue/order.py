"""Jobs that carry writes to a connected CRM start in order for each record, and after its parent.

Claims in one lane take turns, so no worker can miss a job that another has just started.
"""

from django.db.models import Exists, OuterRef, Q

from firmspace.connectors.inward.adopting import AWAITS_FIRST_SYNC
from firmspace.connectors.models import Link, Outgoing
from rules.models import Status


def is_next() -> Q:
    """Of jobs. One that has to wait is never claimed, and so costs neither a try nor a place."""
    rows = Outgoing.across_companies
    # A later one may be running if a person has just retried this one.
    ahead = rows.filter(
        Q(event__jobs__status=Status.QUEUED, pk__lt=OuterRef("pk"))
        | Q(event__jobs__status=Status.RUNNING),
        link=OuterRef("link"),
    )
    may_be_there = Link.across_companies.filter(AWAITS_FIRST_SYNC, pk=OuterRef("link"))
    waits_for = [Exists(ahead), Exists(may_be_there)]
    for parent in ("contact_link", "deal_link"):
        unmade = Q(link=OuterRef(parent), link__remote_id="")
        waits_for.append(Exists(rows.filter(unmade, Outgoing.WAITING | Outgoing.STUCK)))
    return ~Q(Exists(rows.filter(Q(*waits_for, _connector=Q.OR), event=OuterRef("event"))))
