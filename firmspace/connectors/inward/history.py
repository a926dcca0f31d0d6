"""Writes a deal's earlier moves into our own history, so that a backtest finds them.

They become changes and events with their own times. The events are stored and never published.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from datetime import datetime
from itertools import pairwise

from django.utils import timezone

from firmspace.connectors.mapping import RecordMapping
from firmspace.connectors.models import CrmConnection, Link
from firmspace.connectors.remote import RemoteMove
from firmspace.core.actor import Actor
from firmspace.core.locks import paced_transaction
from firmspace.crm.describe import load_relations
from firmspace.crm.models import Deal, Stage
from firmspace.crm.services import deals
from firmspace.events.models import Change, Event
from firmspace.events.records import Write
from firmspace.events.rows import insert_rows

Visit = tuple[datetime, Stage]


@paced_transaction()
def store_histories(
    connection: CrmConnection, links: Sequence[Link], moves: Mapping[str, Sequence[RemoteMove]]
) -> None:
    connection.lock_state()
    lacking = Link.across_companies.filter(pk__in=[link.pk for link in links], lacks_history=True)
    remote_ids = dict(lacking.values_list("record_id", "remote_id"))
    locked = Deal.across_companies.filter(pk__in=remote_ids).select_for_update(no_key=True)
    load_relations(rows := list(locked.order_by("pk")))
    stored = Change.across_companies.filter(record_type="deal", record_id__in=remote_ids)
    known = defaultdict(list)
    for change in stored.order_by("pk"):
        known[change.record_id].append(change)
    mapping, actor = RecordMapping(connection), Actor(connection.company)
    changes: list[Change] = []
    events: list[Event] = []
    for deal in rows:
        its = known[deal.pk]
        visits = _visits(mapping, moves.get(remote_ids[deal.pk], ()), deal, its)
        changes += _with_visits(its, visits, deal, actor) if visits else its
        events += _events(deal, visits, actor)
    # Readers take a record's changes in the order of their ids, so all of them get new ones.
    stored.delete()
    insert_rows(changes)
    insert_rows(_unknown(connection.company_id, events))
    lacking.update(lacks_history=False)


def _unknown(company_id: int, events: Sequence[Event]) -> list[Event]:
    """An earlier connection to the same CRM may have brought some."""
    at_those_times = Event.objects.of(company_id).filter(at__in={event.at for event in events})
    known = set(at_those_times.values_list("deal_id", "type", "at"))
    return [event for event in events if (event.deal_id, event.type, event.at) not in known]


def _visits(
    mapping: RecordMapping, moves: Sequence[RemoteMove], deal: Deal, known: Sequence[Change]
) -> list[Visit]:
    """Those before the first move that we saw ourselves, if they lead up to it."""
    seen = next((change for change in known if _is_our_own(change)), None)
    until, last = (seen.at, seen.before.get("stage_id")) if seen else (None, deal.stage_id)
    visits: list[Visit] = []
    for move in moves:
        stage = mapping.stage(move.stage_id, move.status)
        is_earlier = until is None or move.at < until
        if stage and is_earlier and not (visits and visits[-1][1] == stage):
            visits.append((min(move.at, timezone.now()), stage))
    while visits and visits[-1][1].pk != last:
        visits.pop()  # the next poll brings that move
    return visits


def _is_our_own(change: Change) -> bool:
    """A move that was no quiet import's or first sync's."""
    return "stage_id" in change.after and (change.announced is not False or bool(change.job_id))


def _with_visits(
    known: Sequence[Change], visits: Sequence[Visit], deal: Deal, actor: Actor
) -> list[Change]:
    began, first = visits[0]
    for change in known:
        if change.kind == Change.Kind.CREATED:
            change.at, change.after["stage_id"] = began, first.pk
        elif "stage_id" in change.after and not _is_our_own(change):
            del change.before["stage_id"], change.after["stage_id"]
    moves = [
        Change.new(
            company_id=deal.company_id,
            at=at,
            kind=Change.Kind.UPDATED.value,
            record_type="deal",
            record_id=deal.pk,
            before={"stage_id": left.pk},
            after={"stage_id": entered.pk},
            announced=False,
            trace_id=actor.trace_id,
        )
        for (_at, left), (at, entered) in pairwise(visits)
    ]
    created = [change for change in known if change.kind == Change.Kind.CREATED]
    edits = [change for change in known if change.after and change.kind != Change.Kind.CREATED]
    return created + sorted(moves + edits, key=lambda change: change.at)


def _events(deal: Deal, visits: Sequence[Visit], actor: Actor) -> Iterator[Event]:
    before = None
    for at, stage in visits:
        then = copy(deal)
        then.stage = stage
        for event in deals.events(Write(actor, then, before)):
            event.company_id, event.at, event.trace_id = deal.company_id, at, actor.trace_id
            yield event
        before = then
