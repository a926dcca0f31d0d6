"""The activity around deals and customers as it was, with the effects of the simulated jobs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from decimal import Decimal
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import Any

from firmspace.crm.models import Deal, Task
from firmspace.events.models import Change
from rules.actions.activity import ActivityFacts
from rules.engine.decision.facts.activity import old_arrivals, stage_moves
from rules.language.placeholders import DAYS_IN_STAGE, DAYS_UNTOUCHED, OPEN_TASKS
from rules.models import Touch
from rules.simulation.past.reading import among
from rules.simulation.past.timeline import read_timelines, values_of
from rules.triggers.dates.deal_idle import WORK, is_touch
from rules.triggers.dates.timer import ALWAYS


class PastActivity(ActivityFacts):
    """Reads each record's story once, and then plays it as the time goes by.

    A task or deal that one of the `undone_jobs` made counts only once a simulated job makes one
    in its place. From then on it fares as it really did: a person may have completed it.
    """

    def __init__(
        self, fields: set[str], company_id: int, start: datetime, undone_jobs: Collection[int]
    ) -> None:
        super().__init__(fields)
        self._company_id, self._start, self._undone_jobs = company_id, start, undone_jobs
        self._ahead: list[tuple[datetime, int, Callable[[], object]]] = []  # a heap
        self._numbers = count()
        self._watched: set[int] = set()  # deals
        self._ever_theirs: dict[int, set[int]] = {}  # deals by contact
        self._spare_tasks: dict[int, list[int]] = defaultdict(list)  # by deal
        self._spare_deals: dict[int, list[int]] = defaultdict(list)  # by contact

    def advance(self, moment: datetime) -> None:
        while self._ahead and self._ahead[0][0] <= moment:
            heappop(self._ahead)[2]()

    def add_task(self, deal_id: int, kind: str) -> None:
        if spare := self._spare_tasks[deal_id]:
            self.open_tasks[deal_id].add(pk := spare.pop(0))
            self.task_kinds[pk] = kind
        else:
            super().add_task(deal_id, kind)

    def add_deal(self, contact_id: int, stage_id: int, amount: Decimal | None = None) -> None:
        if spare := self._spare_deals[contact_id]:
            self.known_deals[contact_id].add(spare.pop(0))
        else:
            super().add_deal(contact_id, stage_id, amount)

    def watch_deals(self, deal_ids: set[int]) -> None:
        new = deal_ids - self._watched
        self._watched |= new
        if new and OPEN_TASKS in self.fields:
            self._read_tasks(new)
        if new and DAYS_IN_STAGE in self.fields:
            self._read_moves(new)
        if new and DAYS_UNTOUCHED in self.fields:
            for pk, at in self._touches(new):
                self._plan(at, self.touched_at.__setitem__, pk, at)

    def watch_customers(self, contact_ids: set[int]) -> set[int]:
        """Returns the deals that ever count for them, which the caller keeps in the facts."""
        if new := contact_ids.difference(self._ever_theirs):
            self._ever_theirs |= {pk: set() for pk in new}
            self._read_deals(new)
        return set().union(*(self._ever_theirs[pk] for pk in contact_ids))

    def _read_moves(self, deal_ids: set[int]) -> None:
        old = old_arrivals(deal_ids)
        self.entered_at |= old
        standing: dict[int, dict[int | None, datetime]] = defaultdict(dict)  # by deal and job
        moves = stage_moves(Change.across_companies.filter(record_id__in=among(deal_ids)))
        for move in moves.only("record_id", "at", "job_id", "user_id").order_by("pk"):
            if move.job_id in self._undone_jobs:
                continue
            pk = move.record_id
            if move.is_undo:
                standing[pk].pop(move.job_id, None)
            else:
                standing[pk][move.job_id] = move.at
            if since := max(standing[pk].values(), default=old.get(pk)):
                self._plan(move.at, self.entered_at.__setitem__, pk, since)
            else:
                self._plan(move.at, self.entered_at.pop, pk, None)

    def _read_tasks(self, deal_ids: set[int]) -> None:
        ids = self._ever_linked(Task, "deal_id", deal_ids, self._start)
        lines = read_timelines(Task, self._company_id, ids, self._start, self._undone_jobs)
        for pk, line in sorted(lines.items()):
            task, open_for = line.record, None
            is_spare = task.job_id in self._undone_jobs
            for at in [task.created_at, *(at for at, _exists, _values in reversed(line.ahead))]:
                if open_for:
                    self._plan(at, self.open_tasks[open_for].discard, pk)
                is_open = line.at(at) and not task.done and task.deal_id in deal_ids
                open_for = task.deal_id if is_open else None
                if open_for and is_spare and at == task.created_at:
                    self._spare_tasks[open_for].append(pk)
                elif open_for:
                    self._plan(at, self.task_kinds.__setitem__, pk, task.kind)
                    self._plan(at, self.open_tasks[open_for].add, pk)

    def _read_deals(self, contact_ids: set[int]) -> None:
        ids = self._ever_linked(Deal, "contact_id", contact_ids, self._start)
        made = Change.across_companies.filter(record_type="deal", kind=Change.Kind.CREATED)
        makers = dict(made.filter(record_id__in=among(ids)).values_list("record_id", "job_id"))
        for pk, line in sorted(read_timelines(Deal, self._company_id, ids, self._start).items()):
            for contact_id in values_of([line], "contact_id") & contact_ids:
                self._ever_theirs[contact_id].add(pk)
                if makers.get(pk) in self._undone_jobs and contact_id == line.record.contact_id:
                    self._spare_deals[contact_id].append(pk)
                else:
                    self._plan(line.record.created_at, self.known_deals[contact_id].add, pk)

    def _touches(self, deal_ids: set[int]) -> Iterator[tuple[int, datetime]]:
        """The last of each deal is stored. Those before it are told by the changes."""
        stored = Touch.across_companies.filter(deal__in=among(deal_ids))
        last = dict(stored.values_list("deal", "at"))
        yield from last.items()
        recent = {pk for pk, at in last.items() if at > self._start}
        for kind, model in ({"deal": Deal} | WORK).items() if recent else ():
            deal_of: dict[int, Any] = (
                {pk: pk for pk in recent}
                if model is Deal
                else self._ever_linked(model, "deal_id", recent, ALWAYS)
            )
            changes = Change.across_companies.filter(record_type=kind, record_id__in=among(deal_of))
            for change in changes.order_by("-pk").iterator():
                pk = deal_of[change.record_id]
                is_work = change.after and is_touch(kind, change.after, change)
                if is_work and pk in recent and change.at < last[pk]:
                    yield pk, change.at
                deal_of[change.record_id] = change.before.get("deal_id", pk)

    def _ever_linked(self, model: Any, link: str, ids: set[int], since: datetime) -> dict[int, Any]:
        """The records that belong to one of these, each with it; and those that did, with None."""
        linked = model.across_companies.filter(**{f"{link}__in": among(ids)})
        left = Change.objects.of(self._company_id).filter(
            record_type=model._meta.model_name, at__gt=since, before__has_key=link
        )
        former = (pk for pk, was in left.values_list("record_id", "before") if was[link] in ids)
        return dict.fromkeys(former) | dict(linked.values_list("pk", link))

    def _plan(self, at: datetime, step: Callable[..., object], *arguments: Any) -> None:
        planned: Callable[[], object] = partial(step, *arguments)
        heappush(self._ahead, (at, next(self._numbers), planned))
