"""What is going on around deals and customers: the fields that are counted rather than stored."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from firmspace.crm.models import Deal, Stage


class Share(NamedTuple):
    """Some of one customer's deals, all in one stage."""

    stage_id: int
    deals: int
    amount: Decimal | None


@dataclass
class ActivityFacts:
    """Part of the facts. It knows only the `fields` that a rule reads, and only their records."""

    fields: set[str] = field(default_factory=set)
    # By deal.
    open_tasks: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    task_kinds: dict[int, str] = field(default_factory=dict)  # by task
    entered_at: dict[int, datetime] = field(default_factory=dict)
    touched_at: dict[int, datetime] = field(default_factory=dict)
    # By contact. The deals that are in the facts count as they are there, with all effects.
    known_deals: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    other_deals: dict[int, list[Share]] = field(default_factory=lambda: defaultdict(list))
    _made_up: Iterator[int] = field(default_factory=lambda: count(-1, -1))

    def add_task(self, deal_id: int, kind: str) -> None:
        self.open_tasks[deal_id].add(pk := next(self._made_up))
        self.task_kinds[pk] = kind

    def tasks_of(self, deal_id: int, kind: str) -> set[int]:
        """The open ones of this kind, or of any."""
        return {pk for pk in self.open_tasks[deal_id] if kind in ("", self.task_kinds[pk])}

    def add_deal(self, contact_id: int, stage_id: int, amount: Decimal | None = None) -> None:
        self.other_deals[contact_id].append(Share(stage_id, 1, amount))

    def follow(self, before: Deal, deal: Deal, now: datetime) -> None:
        """A job has acted, and may have given the deal another stage or customer."""
        if deal.stage_id != before.stage_id:
            self.entered_at[deal.pk] = now
        if deal.contact_id:
            self.known_deals[deal.contact_id].add(deal.pk)

    def of_deal(self, deal: Deal, now: datetime, zone: tzinfo) -> dict[str, int]:
        return {
            "open_tasks": len(self.open_tasks[deal.pk]),
            "days_in_stage": _days(self.entered_at.get(deal.pk, deal.created_at), now, zone),
            "days_untouched": _days(self.touched_at.get(deal.pk, deal.created_at), now, zone),
        }

    def of_customer(
        self, contact_id: int, deals: Mapping[int, Deal], stages: Mapping[int, Stage]
    ) -> dict[str, int | Decimal]:
        shares = self.other_deals[contact_id] + [
            Share(deal.stage_id, 1, deal.amount)
            for pk in self.known_deals[contact_id]
            if (deal := deals.get(pk)) and deal.contact_id == contact_id
        ]
        by_kind = defaultdict(list)
        for share in shares:
            if stage := stages.get(share.stage_id):
                by_kind[stage.kind].append(share)
        return {
            "open_deals": sum(share.deals for share in by_kind[Stage.Kind.OPEN]),
            "won_total": sum((share.amount or 0 for share in by_kind[Stage.Kind.WON]), Decimal()),
        }


def _days(since: datetime, now: datetime, zone: tzinfo) -> int:
    """Whole days by the clock on the wall, as a delay and an idle deal count them."""
    return max((now.astimezone(zone) - since.astimezone(zone)).days, 0)
