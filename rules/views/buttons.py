"""The buttons that start a manual rule for a record or for ticked rows, and what came of it."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _, ngettext
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.core.validation import MAX_ID
from firmspace.crm.models import Contact, Deal
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import back
from rules.engine.enqueue.jobs import request_jobs
from rules.models import Job, Rule, Status
from rules.simulation.predictions import about
from rules.triggers.events import event_on
from rules.triggers.manual import startable
from rules.views.jobs import with_results, with_run

MAX_TICKED = 100
_LEVELS: dict[str, int] = {
    Status.SUCCEEDED: messages.SUCCESS,
    Status.SKIPPED: messages.WARNING,
    Status.FAILED: messages.ERROR,
}


@requires(Role.MEMBER)
@require_POST
def start(request: MemberRequest, kind: str) -> HttpResponse:
    """A record's page sends its `record`, and a list those that are `ticked`."""
    is_list = "record" not in request.POST
    try:
        rule = _rule(request, kind)
        records = _records(request, kind, request.POST.getlist("ticked" if is_list else "record"))
        events = [event_on(rule, record, timezone.now()) for record in records]
        jobs = request_jobs(request.actor, rule, events, f"page {request.POST.get('page')}")
    except ValidationError as refused:
        messages.error(request, " ".join(refused.messages))
        return back(request, "/")
    if len(jobs) < len(records):
        messages.info(request, _("This page had started the rule already. Nothing ran twice."))
    if jobs and is_list:
        return redirect("started_jobs", jobs[0].pk)
    for job in _with_outcomes(Job.objects.of(request.company).filter(pk__in=[j.pk for j in jobs])):
        text = render_to_string("jobs/started_one.html", {"job": job}, request)
        messages.add_message(request, _LEVELS.get(job.status, messages.INFO), text)
    return back(request, records[0].get_absolute_url())


@requires(Role.MEMBER)
def started(request: MemberRequest, pk: int) -> HttpResponse:
    """The jobs that were asked for together with this one."""
    first = own_record(request, Job, pk, "rule", "event")
    together = first.rule.jobs.filter(
        event__trace_id=first.event.trace_id, event__at=first.event.at
    )
    jobs = _with_outcomes(together.order_by("pk")[:MAX_TICKED])
    for job in jobs:
        job.about = about(job.event)
    is_open = any(job.ended_at is None for job in jobs)
    context = {"rule": first.rule, "jobs": jobs, "is_open": is_open}
    return render(request, "jobs/started.html", context)


def _with_outcomes(jobs: QuerySet[Job]) -> list[Any]:
    return with_results(with_run(jobs).select_related("rule__company", "event"))


def _rule(request: MemberRequest, kind: str) -> Rule:
    for rule in startable(request.company, kind):
        if str(rule.pk) == request.POST.get("rule"):
            rule.company = request.company
            return rule
    raise ValidationError(_("Nothing was started: this rule is off, or has no button here now."))


def _records(request: MemberRequest, kind: str, typed: Sequence[str]) -> list[Any]:
    if not typed:
        raise ValidationError(_("Tick at least one row first."))
    if len(typed) > MAX_TICKED:
        message = _("A rule can be started for %(limit)d rows at a time.")
        raise ValidationError(message, params={"limit": MAX_TICKED})
    ids = list(dict.fromkeys(map(forms.IntegerField(min_value=1, max_value=MAX_ID).clean, typed)))
    deals = Deal.objects.of(request.company).select_related("stage", "owner", "contact")
    found = (deals if kind == "deal" else Contact.objects.of(request.company)).in_bulk(ids)
    gone = len(ids) - len(found)
    notice = ngettext(
        "%(count)d record has been deleted, so the rule was not started for it.",
        "%(count)d records have been deleted, so the rule was not started for them.",
        gone,
    ) % {"count": gone}
    if not found:
        raise ValidationError(notice)
    if gone:
        messages.warning(request, notice)
    return [found[pk] for pk in ids if pk in found]
