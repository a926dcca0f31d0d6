"""Jobs, as everyone in the company may see them."""

from typing import Any

from django.db.models import BigIntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.crm.models import Deal
from firmspace.events.catalogue import FOR_BUILT_IN_RULES
from firmspace.events.models import Event
from firmspace.mail.models import Message
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.retelling import retold
from rules.engine.queue.transitions import rows_of
from rules.inbox import items, steering
from rules.inbox.deliveries import with_bounces
from rules.models import Attempt, Job, Rule, Run, Status
from rules.models.rule import CARRY_OVER
from rules.triggers import phrase_of
from rules.undo.changes import with_undo
from rules.workflows.tree import by_key
from rules.workflows.wording import Wording

JOBS_OF_A_DEAL = 50


def jobs_of(deal: Deal) -> dict[str, Any]:
    """For a deal's page. Not from the journal, which forgets after 200 lines.

    Those of runs are left out: they are in the timelines.
    """
    jobs = with_run(Job.objects.of(deal.company_id).filter(deal_id=deal.pk)).filter(its_run=None)
    jobs = jobs.select_related("rule")
    routine = Q(rule__action=CARRY_OVER, status=Status.SUCCEEDED)
    ended = jobs.exclude(Q(ended_at=None) | routine).order_by("-ended_at", "-pk")
    return {
        "waiting_jobs": jobs.filter(ended_at=None).order_by("run_at", "pk")[:JOBS_OF_A_DEAL],
        "ended_jobs": with_results(ended[:JOBS_OF_A_DEAL]),
        "jobs_shown": JOBS_OF_A_DEAL,
    }


def with_run(jobs: QuerySet[Job]) -> QuerySet[Any]:
    """`its_run` is the id of the run whose step it is, or that it has begun."""
    begun = Run.across_companies.filter(event=OuterRef("event"), workflow=OuterRef("rule"))
    ids = Coalesce("run", Subquery(begun.values("pk")), output_field=BigIntegerField())
    return jobs.annotate(its_run=ids)


def with_results(jobs: QuerySet[Job]) -> list[Any]:
    """Each with a `message`: why it was cancelled, or what its last attempt came to."""
    told = with_undo(jobs).annotate(message=Attempt.of_last("message"))
    found = list(told.prefetch_related("interventions__user", "reviews__decided_by"))
    for job in found:
        job.message = job.cancelled_because or retold(job.message)
    return with_bounces(found)


def mail_behind(cause: Event) -> Message | None:
    """The way to a stranger's mail, which is on no contact's page."""
    mails = Message.objects.of(cause.company_id).filter(pk=cause.subject_id or 0).defer("body")
    return mails.first() if cause.subject_type == "message" else None


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    jobs = with_run(with_undo(Job.objects.of(request.company)))
    job = get_object_or_404(jobs.select_related("rule", "event", "run__event"), pk=pk)
    with_bounces([job])
    cause = job.run.event if job.run else job.event
    viewer = request.actor, request.member.role
    its_incident = Q(pk__in=[job.incident_id]) | Q(holds__job=job)
    context = {
        "job": job,
        "trigger": FOR_BUILT_IN_RULES.get(cause.type) or phrase_of(cause.type),
        "step": job.run and _in_words(job.rule, job.run.workflow),
        "triggered_at": cause.at,
        "deal": Deal.objects.of(request.company).filter(pk__in=[job.deal_id]).first(),
        "mail": mail_behind(cause),
        "attempts": job.tries.select_related("consultation"),
        "interventions": job.interventions.select_related("user"),
        "incident": items.incidents_for(*viewer).filter(its_incident).first(),
        "review": items.reviews_for(*viewer).filter(job=job).order_by("pk").last(),
    }
    return render(request, "jobs/job.html", context)


def _in_words(step: Rule, workflow: Rule) -> str:
    found = by_key(workflow.steps).get(step.step_key)
    return Wording(workflow.company).step(found) if found and not step.archived_at else ""


@requires(Role.ADMIN)
@require_POST
def cancel(request: MemberRequest, pk: int) -> HttpResponse:
    steering.cancel(request, rows_of([own_record(request, Job, pk)]))
    return redirect("job", pk)


@requires(Role.ADMIN)
@require_POST
def run_now(request: MemberRequest, pk: int) -> HttpResponse:
    steering.run_now(request, rows_of([own_record(request, Job, pk)]))
    return redirect("job", pk)
