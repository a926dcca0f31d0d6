"""Due outside jobs, grouped by the dependency that they would call.

Each lane is worked on its own, so a slow or dead dependency holds up only its own jobs.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from firmspace.companies.models import Company, Operation
from firmspace.outbound import health
from firmspace.outbound.models import Dependency
from rules.actions import OUTSIDE
from rules.engine.queue.due import WITHOUT_EFFECT, due_jobs
from rules.engine.queue.order import is_next
from rules.engine.queue.routing import NOBODY, Routing, with_owner
from rules.models import Job, Mode, Rule, Status
from rules.models.rule import CARRY_OVER

Key = tuple[int, int | None]  # company and dependency; jobs with nothing to call have a lane too


@dataclass(frozen=True)
class Lane:
    company: Company
    dependency: Dependency | None
    rules: Sequence[Rule]
    calls_under_way: int
    seen_at: datetime
    passed_over: tuple[int, ...] = ()  # jobs that a turn has found unable to start yet
    # Of a rule whose jobs are in several lanes: the people whose deals' jobs are in this one.
    owners: Mapping[int, Collection[int]] = field(default_factory=dict)
    # None of its jobs was due earlier, so a search need not read past other lanes' backlogs.
    due_since: datetime | None = None

    @property
    def key(self) -> Key:
        return self.company.pk, self.dependency.pk if self.dependency else None

    @property
    def is_down(self) -> bool:
        return self.dependency is not None and not health.calls_allowed(self.dependency)

    @property
    def pace(self) -> int:
        return self.dependency.pace if self.dependency else 0

    @property
    def is_ordered(self) -> bool:
        """Some of its jobs can start only once others have ended."""
        return any(rule.action == CARRY_OVER for rule in self.rules)

    @property
    def needs_probe(self) -> bool:
        probe_at = self.dependency.probe_at if self.dependency else None
        return probe_at is not None and probe_at <= self.seen_at

    @property
    def width(self) -> int:
        """How many calls it may have under way."""
        if not may_send(self.company):
            return 0
        if self.dependency is None or self.needs_probe:
            return 1
        return health.calls_allowed(self.dependency)

    @property
    def is_open(self) -> bool:
        return self.calls_under_way < self.width

    def due(self, now: datetime, *, urgent: bool | None = None) -> QuerySet[Job]:
        jobs = with_owner(due_jobs(now)) if self.owners else due_jobs(now)
        jobs = jobs.filter(run_at__gte=self.due_since) if self.due_since else jobs
        jobs = jobs.filter(is_next()) if self.is_ordered else jobs
        return jobs.filter(self.its(urgent), company=self.company).exclude(pk__in=self.passed_over)

    def its(self, urgent: bool | None = None) -> Q:
        """Of jobs `with_owner`."""
        ids = [rule.pk for rule in self.rules if urgent in (None, rule.urgent)]
        shared = (Q(rule=pk, owner_id__in=self.owners[pk]) for pk in ids if pk in self.owners)
        return Q(*shared, rule__in=[pk for pk in ids if pk not in self.owners], _connector=Q.OR)

    def holds(self, rule_id: int, owner_id: int) -> bool:
        if rule_id in self.owners:
            return owner_id in self.owners[rule_id]
        return any(rule.pk == rule_id for rule in self.rules)


def may_send(company: Company) -> bool:
    return bool(settings.OUTBOUND) and company.operation == Operation.NORMAL


def find_lanes(now: datetime, only: Company | None = None) -> list[Lane]:
    """The lanes that have due jobs or a due probe, open or not, in a fixed number of queries."""
    scope = Q(company=only) if only else Q()
    scope &= ~Q(company__operation=Operation.STOPPED)
    due = Job.across_companies.filter(rule=OuterRef("pk"), status=Status.QUEUED, run_at__lte=now)
    calling = Rule.across_companies.filter(scope, Exists(due), action__in=OUTSIDE)
    calling = calling.exclude(mode__in=[Mode.PAUSED, *WITHOUT_EFFECT]).select_related("company")
    rules = list(calling.annotate(due_since=Subquery(due.order_by("run_at").values("run_at")[:1])))
    due_since = {rule.pk: rule.due_since for rule in rules}
    grouped, owners = _routed(rules, now)

    wanted = Q(pk__in=[pk for _, pk in grouped]) | Q(probe_at__lte=now)
    dependencies = Dependency.across_companies.filter(scope, wanted).select_related("company")
    busy = calls_under_way() if grouped else Counter()

    def lane(company: Company, dependency: Dependency | None) -> Lane:
        key = company.pk, dependency.pk if dependency else None
        calls = busy[dependency.pk] if dependency else 0
        its = grouped.get(key, [])
        since = min((due_since[rule.pk] for rule in its), default=None)
        return Lane(company, dependency, its, calls, now, owners=owners[key], due_since=since)

    return [
        *(lane(dependency.company, dependency) for dependency in dependencies),
        *(lane(its[0].company, None) for (_, pk), its in grouped.items() if pk is None),
    ]


def _routed(
    rules: Sequence[Rule], now: datetime
) -> tuple[dict[Key, list[Rule]], dict[Key, dict[int, set[int]]]]:
    """By lane, its `rules` and its `owners`."""
    routing, by_id = Routing(rules), {rule.pk: rule for rule in rules}
    parts = [(pk, NOBODY) for pk in by_id if pk not in routing.personal]
    if routing.personal:
        personal = with_owner(due_jobs(now).filter(rule__in=routing.personal))
        parts += personal.order_by().values_list("rule", "owner_id").distinct()
    grouped: dict[Key, list[Rule]] = defaultdict(list)
    owners: dict[Key, dict[int, set[int]]] = defaultdict(dict)
    for pk, owner_id in parts:
        key = by_id[pk].company_id, routing.dependency_id(pk, owner_id)
        if pk not in owners[key]:
            grouped[key].append(by_id[pk])
        if pk in routing.personal:
            owners[key].setdefault(pk, set()).add(owner_id)
    return grouped, owners


def by_dependency(rules: Sequence[Rule]) -> dict[Key, list[Rule]]:
    """Which dependency each of these outside rules would call now, for a deal without an owner."""
    grouped, routing = defaultdict(list), Routing(rules)
    for rule in rules:
        grouped[rule.company_id, routing.dependency_id(rule.pk)].append(rule)
    return dict(grouped)


def calls_under_way() -> Counter[int | None]:
    """By dependency id, over all workers."""
    leased = Job.across_companies.filter(lease_until__isnull=False)
    return Counter(leased.values_list("dependency", flat=True))
