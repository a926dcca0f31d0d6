"""Undoes any selection of jobs, newest first, or says what that would come to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.core.actor import Actor
from firmspace.core.batches import batches
from firmspace.core.locks import paced_transaction
from firmspace.core.text import one_line
from firmspace.events.models import Change
from journal import writer
from rules.engine import by_hand
from rules.engine.queue.transitions import STUCK, UNSENT, rows_of
from rules.engine.results.endings import line_of
from rules.engine.results.outcomes import Outcome
from rules.models import Intervention, Job, Run, Status
from rules.undo import reasons
from rules.undo.changes import not_undone
from rules.undo.planning import UndoPlan, UndoPlanner
from rules.undo.writing import carry_out
from rules.workflows.stopping import stop_by_hand

CHUNK = 100
ACTED = (Status.SUCCEEDED, Status.UNKNOWN)  # or may have
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(slots=True)
class UndoOutcome:
    """A job that is undone in part is both undone and kept."""

    considered: int = 0  # the jobs that had acted, and that nobody had undone before
    undone: int = 0
    kept: dict[int, str] = field(default_factory=dict)  # reasons by job id, newest first


def ended_since(jobs: QuerySet[Job], since: datetime) -> QuerySet[Job]:
    if since > timezone.now():
        return jobs.none()
    return jobs.filter(ended_at__gte=max(since, _LONG_AGO))  # the year 1 may not exist in UTC


def preview(actor: Actor, jobs: QuerySet[Job]) -> Iterator[UndoPlan]:
    """Of the jobs that have acted and are not undone. Writes and locks nothing."""
    planner = UndoPlanner(actor)
    for chunk in _chunks(actor, jobs):
        yield from planner.plan(_still_to_undo(chunk))


def undo(actor: Actor, jobs: QuerySet[Job], *, dry_run: bool = False) -> UndoOutcome:
    """Commits chunk by chunk, so an undo that is cut short can be finished by another.

    A job of which nothing could be taken back is not marked, and can be undone another time.
    """
    if actor.user is None:
        raise ValueError("Only a person undoes a job.")
    done = (plan for chunk in _chunks(actor, jobs) for plan in _undo_chunk(actor, chunk))
    outcome = UndoOutcome()
    for plan in preview(actor, jobs) if dry_run else done:
        outcome.considered += 1
        outcome.undone += bool(plan.steps)
        if plan.kept:
            outcome.kept[plan.job.pk] = plan.reason
    return outcome


def next_steps(jobs: Sequence[Job]) -> QuerySet[Job]:
    """The jobs of sequences that wait because these have acted."""
    deal_ids = {job.deal_id for job in jobs}
    return Job.across_companies.filter(
        UNSENT,
        Q(deal_id__in=deal_ids) | Q(deal_id=None) if None in deal_ids else Q(deal_id__in=deal_ids),
        rule__follows__in={job.rule_id for job in jobs},
        event__data__after__job_id__in=[job.pk for job in jobs],
    )


def open_runs(jobs: Sequence[Job]) -> QuerySet[Run]:
    """Those that would go on as if these, their steps, had acted."""
    return Run.across_companies.filter(pk__in={job.run_id for job in jobs} - {None}, ended_at=None)


def _unfinished_steps(jobs: Sequence[Job]) -> QuerySet[Job]:
    return Job.across_companies.filter(UNSENT | STUCK, run__in=open_runs(jobs))


def _chunks(actor: Actor, jobs: QuerySet[Job]) -> Iterator[Sequence[int]]:
    """By their last change: the jobs of one batch end at the same moment."""
    changes = Change.across_companies.filter(job_id=OuterRef("pk")).order_by("-pk")
    acted = jobs.filter(company=actor.company, status__in=ACTED).order_by()
    rows = not_undone(acted).values_list("pk", Subquery(changes.values("pk")[:1]))
    ids = [pk for pk, _last in sorted(rows, key=lambda row: (row[1] or 0, row[0]), reverse=True)]
    return batches(ids, CHUNK)


def _still_to_undo(ids: Sequence[int]) -> list[Job]:
    rows = not_undone(Job.across_companies.select_related("rule", "event"))
    jobs = rows.in_bulk(ids)
    return [jobs[pk] for pk in ids if pk in jobs]


def _undo_chunk(actor: Actor, ids: Sequence[int]) -> list[UndoPlan]:
    try:
        with paced_transaction():
            # Locked first and read afterwards, so that the second of two people sees the undo.
            _lock(Job.across_companies.filter(pk__in=ids))
            jobs = _still_to_undo(ids)
            _lock(next_steps(jobs))
            _lock(_unfinished_steps(jobs))
            plans = UndoPlanner(actor, lock=True).plan(jobs)
            undone = [plan for plan in plans if plan.steps]
            carry_out(actor, [step for plan in undone for step in plan.steps])
            _record(actor, undone)
            return plans
    except ValidationError as error:
        # Values that are each fine can clash, as when two deals had the same external id.
        if len(ids) > 1:
            return [plan for pk in ids for plan in _undo_chunk(actor, [pk])]
        reason = reasons.Reason(reasons.CLASHED, cause=" ".join(error.messages))
        return [UndoPlan(job, kept=[reason]) for job in _still_to_undo(ids)]


def _lock(jobs: QuerySet[Job]) -> None:
    list(jobs.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk"))


def _record(actor: Actor, plans: Sequence[UndoPlan]) -> None:
    now, undos, lines = timezone.now(), [], []
    values = {"company": actor.company, "kind": Intervention.Kind.UNDO, "user": actor.user}
    with actor.company.locale():
        whole = _("%(person)s undid this job.")
        in_part = _("%(person)s undid a part of this job. %(reason)s")
        for plan in plans:
            note = one_line(plan.reason, 2000)
            message = (in_part if note else whole) % {"person": actor.user, "reason": note}
            undos.append(Intervention(job=plan.job, at=now, note=note, **values))
            lines.append(line_of(plan.job, Outcome(Status.SUCCEEDED, message, "undone"), now))
        because = _("The step before it was undone.")
    Intervention.across_companies.bulk_create(undos)
    jobs = [plan.job for plan in plans]
    if waiting := [*next_steps(jobs), *_unfinished_steps(jobs).filter(UNSENT)]:
        by_hand.cancel(actor, rows_of(waiting), because)
    for run in open_runs(jobs):  # the few that had no waiting job to cancel
        stop_by_hand(actor, run)
    writer.write(lines)
