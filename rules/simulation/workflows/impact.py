"""What saving a workflow would mean for its runs under way, step by step."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import Count, Min

from rules.models import Job, Rule, Run, RunStatus
from rules.simulation.forecast import Forecast
from rules.simulation.workflows.paths import paths_in
from rules.workflows.tree import BRANCHES, Node, by_key, pinned
from rules.workflows.wording import Wording

# By what a person would call a change, the columns of a step's row.
_PARTS = {
    "text": ("message",),
    "delay": ("delay",),
    "conditions": ("conditions",),
    "settings": ("action", "params", "announce", "trigger", "stage_id"),
}


@dataclass(slots=True)
class StepImpact:
    key: str
    title: str
    waiting: int = 0  # the runs that are at it
    ahead: int = 0  # those that may yet come to it
    is_added: bool = False  # no run under way takes it
    is_deleted: bool = False  # they pass it over
    changed: list[str] = field(default_factory=list)
    cut_off: int = 0  # they pass it over, because they have it in a deleted step's branch
    # Of the runs that were simulated: those that would get no further, and would have before.
    stopping: int = 0
    failing: int = 0
    reasons: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class RunsImpact:
    under_way: int
    is_reordered: bool  # and the runs keep the order that they began with
    steps: list[StepImpact]


def runs_impact(
    was: Mapping[int, Rule],
    rows: Mapping[int, Rule],
    forecasts: tuple[Forecast, Forecast],
    jobs: Sequence[Job],
) -> RunsImpact:
    """The rows and the forecasts are those without the change, and with it."""
    saved, draft = next(iter(was.values())), next(iter(rows.values()))
    steps = _steps(was, rows)
    kept = {pk for pk, step in steps.items() if not (step.is_added or step.is_deleted)}
    under_way = 0
    for (here, *rest), count in _positions(saved):
        under_way += count
        ahead, reachable = set(_ids([here, *rest], was)), set(_ids([here, *rest], kept))
        for pk in ahead:
            steps[pk].waiting += count * (pk == here["id"])
            steps[pk].ahead += count * (pk != here["id"])
            steps[pk].cut_off += count * (pk in kept and pk not in reachable)
    _add_early_ends(steps, forecasts, [job for job in jobs if job.run_id])
    is_reordered = _order(saved, was, kept) != _order(draft, rows, kept)
    return RunsImpact(under_way, is_reordered, list(steps.values()))


def _steps(was: Mapping[int, Rule], rows: Mapping[int, Rule]) -> dict[int, StepImpact]:
    """By id: the draft's in reading order, and after them the deleted ones."""
    (saved, *_), (draft, *steps) = was.values(), rows.values()
    wording, found = Wording(draft.company), {}
    old, new = (by_key(each.steps) for each in (saved, draft))
    for row in steps:
        key, before = row.step_key, was.get(row.pk) if row.pk > 0 else None
        title = wording.caption(old[key] if row.archived_at else new[key])
        found[row.pk] = step = StepImpact(key, title, is_added=before is None)
        step.is_deleted = row.archived_at is not None
        if before and not step.is_deleted:
            step.changed = [part for part, names in _PARTS.items() if _differ(before, row, names)]
            is_other = any(old[key].get(n) != new[key].get(n) for n in ("review", "wait_for"))
            step.changed += ["settings"] if is_other and "settings" not in step.changed else []
    return found


def _differ(before: Rule, row: Rule, names: Sequence[str]) -> bool:
    return any(getattr(before, name) != getattr(row, name) for name in names)


def _positions(workflow: Rule) -> Iterator[tuple[list[Node], int]]:
    """What lies ahead of the open runs, and of how many. Its tree and its step tell that."""
    rows = Run.objects.of(workflow.company_id).filter(workflow=workflow, ended_at=None)
    groups = rows.values_list("version", "step").annotate(Min("pk"), Count("pk")).order_by()
    counts = {first: count for _version, _step, first, count in groups}
    for pk, ahead in rows.filter(pk__in=counts).values_list("pk", "ahead"):
        yield ahead, counts[pk]


def _ids(nodes: Sequence[Node], there: Container[int]) -> Iterator[int]:
    """A step that is not there is passed over with its branches."""
    for node in nodes:
        if node["id"] in there:
            yield node["id"]
            yield from (pk for name in BRANCHES for pk in _ids(node.get(name, ()), there))


def _order(workflow: Rule, rows: Mapping[int, Rule], kept: Container[int]) -> list[Node]:
    ids = {row.step_key: pk for pk, row in rows.items() if not row.archived_at}
    return _only(pinned(workflow.steps, ids), kept)


def _only(nodes: Sequence[Node], kept: Container[int]) -> list[Node]:
    return [
        {"id": node["id"]} | {name: _only(node.get(name, ()), kept) for name in BRANCHES}
        for node in nodes
        if node["id"] in kept
    ]


def _add_early_ends(
    steps: Mapping[int, StepImpact], forecasts: tuple[Forecast, Forecast], jobs: Sequence[Job]
) -> None:
    before, after = (paths_in(forecast.of_runs(jobs)) for forecast in forecasts)
    reasons: dict[int, Counter[str]] = {pk: Counter() for pk in steps}
    for pk, path in after.items():
        is_early = path.status not in (RunStatus.FINISHED, RunStatus.RUNNING)
        if is_early and before[pk].status != path.status:
            failed = (entry for entry in path.steps if entry.prediction.code == path.code)
            step_id = [path.steps[-1], *failed][-1].job.rule_id
            steps[step_id].stopping += path.status == RunStatus.STOPPED
            steps[step_id].failing += path.status != RunStatus.STOPPED
            reasons[step_id][path.reason] += 1
    for pk, step in steps.items():
        step.reasons = [reason for reason, _count in reasons[pk].most_common(3)]
