"""The rows of one page of the list, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.admin.templatetags.admin_list import result_headers
from django.contrib.admin.views.main import ORDER_VAR, ChangeList
from django.db.models import Func, IntegerField, OuterRef, Q, Subquery
from django.urls import reverse

from firmspace.core.actor import Actor
from rules.admin import starting, switching
from rules.admin.listing.activity import DAYS, RecentWork, activities
from rules.admin.listing.pending import Pending, pending
from rules.admin.wording import sentence
from rules.engine.queue.transitions import OPEN
from rules.models import Job, Mode, Rule
from rules.models.rule import BRANCH, START, WAIT
from rules.workflows.counts import runs_url
from rules.workflows.tree import walk
from rules.workflows.wording import Wording

_LISTED = OuterRef(OuterRef("pk"))
_WITH_STEPS = Rule.across_companies.filter(Q(pk=_LISTED) | Q(workflow=_LISTED)).values("pk")
# To sort by.
OPEN_JOBS = Subquery(
    Job.across_companies.filter(OPEN, rule__in=_WITH_STEPS).values(
        count=Func("pk", function="COUNT", output_field=IntegerField())
    )
)


@dataclass(frozen=True, slots=True)
class AutomationRow:
    rule: Rule
    is_later_step: bool  # of the sequence that begins above it
    sentence: str
    activity: RecentWork
    pending: list[Pending]

    @property
    def is_on(self) -> bool:
        return self.rule.mode in switching.RUNNING

    @property
    def steps_that_ask(self) -> int:
        """For an approval, although their workflow is live."""
        steps = walk(self.rule.steps) if self.rule.mode == Mode.LIVE else ()
        return sum(placed.step.get("review", False) for placed in steps)

    @property
    def history_url(self) -> str:
        if self.rule.is_workflow:
            return runs_url(self.rule)
        return reverse("admin:rules_job_changelist", query={"rule__id__exact": self.rule.pk})


class AutomationList(ChangeList):
    days, modes = DAYS, switching.MODES
    recipe_groups = staticmethod(starting.recipe_groups)

    def __init__(self, request: Any, *args: Any, **kwargs: Any) -> None:
        self.actor: Actor = request.actor
        super().__init__(request, *args, **kwargs)

    def headers(self) -> list[dict[str, Any]]:
        return list(result_headers(self))

    def rows(self) -> list[AutomationRow]:
        company, rules = self.actor.company, list(self.result_list)
        steps = Rule.objects.of(company).filter(workflow__in=rules)
        parts = [(rule.pk, rule.pk, rule.action) for rule in rules]
        parts += steps.values_list("pk", "workflow", "action")
        acting = {pk: whole for pk, whole, action in parts if action not in (START, BRANCH, WAIT)}
        done = activities(company, acting)
        to_do = pending(self.actor, {pk: whole for pk, whole, _action in parts})
        wording = Wording(company)
        placed = ((r, False) for r in rules) if ORDER_VAR in self.params else _by_sequence(rules)
        return [
            AutomationRow(
                rule,
                is_later_step,
                sentence(rule, rule.stage.name if rule.stage else None, wording),
                done[rule.pk],
                to_do[rule.pk],
            )
            for rule, is_later_step in placed
        ]


def _by_sequence(rules: Sequence[Rule]) -> Iterator[tuple[Rule, bool]]:
    """Moves each rule below the one that it follows, and says whether it was moved."""
    ids, followers = {rule.pk for rule in rules}, defaultdict(list)
    for rule in rules:
        followers[rule.follows_id if rule.follows_id in ids else None].append(rule)

    def below(leader_id: int | None) -> Iterator[tuple[Rule, bool]]:
        for rule in followers[leader_id]:
            yield rule, leader_id is not None
            yield from below(rule.pk)

    return below(None)
