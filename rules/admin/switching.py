"""Changing rules' modes. Switching off costs their waiting jobs, and says so before and after."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.fields.json import KT
from django.utils.translation import gettext, gettext_lazy as _, ngettext

from rules.admin.pages import page
from rules.authoring.service import rules
from rules.engine.queue.transitions import UNSENT
from rules.models import Job, Mode, Rule, RuleVersion, Run, RunStatus, Status
from rules.simulation.forecast import MOST_DAYS, Forecast
from rules.triggers import TIMED
from rules.triggers.chains import Chains
from rules.triggers.timetable.trigger import timetable_of

RUNNING = (Mode.LIVE, Mode.REVIEW, Mode.SHADOW)
# Each with the name of the admin's action that leads to it.
MODES = (
    (Mode.LIVE, "go_live", _("Acts by itself.")),
    (Mode.REVIEW, "review", _("Asks for approval first.")),
    (Mode.SHADOW, "shadow", _("Only says what it would do.")),
    (Mode.PAUSED, "pause", _("Keeps its jobs for later.")),
    (Mode.OFF, "switch_off", _("Cancels what waits.")),
)


def cost(chosen: Sequence[Rule]) -> str:
    """Of switching off or deleting these rules."""
    sentences = (
        tell(chosen) for tell in (_runs, _waiting_jobs, _jobs_to_come, _rounds, _later_steps)
    )
    return " ".join(filter(None, sentences)) or gettext("No jobs are waiting.")


def _runs(chosen: Sequence[Rule]) -> str:
    count = _runs_of(chosen).filter(ended_at=None).count()
    message = ngettext(
        "%(count)d run under way will stop at once, and cannot go on later.",
        "%(count)d runs under way will stop at once, and cannot go on later.",
        count,
    )
    return message % {"count": count} if count else ""


def _runs_of(chosen: Sequence[Rule]) -> QuerySet[Run]:
    workflows = [rule.pk for rule in chosen if rule.is_workflow]
    return Run.across_companies.filter(workflow__in=workflows)


def _waiting_jobs(chosen: Sequence[Rule]) -> str:
    count = Job.across_companies.filter(UNSENT, rule__in=chosen).count()
    message = ngettext(
        "%(count)d waiting job will be cancelled, and cannot be brought back.",
        "%(count)d waiting jobs will be cancelled, and cannot be brought back.",
        count,
    )
    return message % {"count": count} if count else ""


def _jobs_to_come(chosen: Sequence[Rule]) -> str:
    ids = {rule.pk for rule in chosen if rule.follows_id or rule.trigger in TIMED}
    if not ids:
        return ""
    forecast = Forecast(chosen[0].company, MOST_DAYS, min(ids) if len(ids) == 1 else None)
    count = sum(entry.job.rule_id in ids for entry in forecast.expected)
    message = ngettext(
        "%(count)d upcoming job, which waits for its date or the step before, will not be made.",
        "%(count)d upcoming jobs, which wait for their date or the step before, will not be made.",
        count,
    )
    more = gettext("There may be more than could be counted.") if forecast.is_partial else ""
    return f"{message % {'count': count} if count else ''} {more}".strip()


def _rounds(chosen: Sequence[Rule]) -> str:
    message = gettext("The schedule stops, and does not make up for the times that it misses.")
    return message if any(map(timetable_of, chosen)) else ""


def _later_steps(chosen: Sequence[Rule]) -> str:
    """A job of a later step no longer needs the rule that set it off."""
    if not chosen:
        return ""
    chains = Chains(chosen[0].company_id)
    later = {step for rule in chosen for step, _distance in chains.from_(rule)} - set(chosen)
    jobs = Job.across_companies.filter(UNSENT, rule__in=later).order_by("rule__name")
    counts = list(jobs.values_list("rule__name").annotate(Count("pk")))
    count = sum(each for _name, each in counts)
    message = ngettext(
        "%(count)d job of a later step goes on waiting. To stop it, switch off %(rules)s too.",
        "%(count)d jobs of later steps go on waiting. To stop them, switch off %(rules)s too.",
        count,
    )
    names = ", ".join(gettext("“%(name)s”") % {"name": name} for name, _count in counts)
    return message % {"count": count, "rules": names} if count else ""


@contextmanager
def reporting_cancellations(request: Any, chosen: Sequence[Rule]) -> Iterator[None]:
    """Counts what really went: jobs come and go while a person reads the warning."""
    cancelled = Job.objects.of(request.company).filter(rule__in=chosen, status=Status.CANCELLED)
    stopped = _runs_of(chosen).filter(status=RunStatus.STOPPED)
    with transaction.atomic():
        before, stopped_before = cancelled.count(), stopped.count()
        yield
        count, runs = cancelled.count() - before, stopped.count() - stopped_before
    if runs > 0:
        message = ngettext("%(count)d run was stopped.", "%(count)d runs were stopped.", runs)
        messages.warning(request, message % {"count": runs})
    if count > 0:
        message = ngettext(
            "%(count)d waiting job was cancelled.", "%(count)d waiting jobs were cancelled.", count
        )
        messages.warning(request, message % {"count": count})
    off = Rule.objects.of(request.company).filter(pk__in=[r.pk for r in chosen], mode=Mode.OFF)
    if later_steps := _later_steps(list(off)):
        messages.warning(request, later_steps)
    _report_held(request, chosen)


def _report_held(request: Any, chosen: Sequence[Rule]) -> None:
    """Going live releases nothing that a person has been asked about."""
    held = Job.objects.of(request.company).filter(status=Status.WAITING_FOR_REVIEW)
    if count := held.filter(rule__in=chosen, rule__mode=Mode.LIVE).count():
        message = ngettext(
            "%(count)d earlier job still waits for approval in the inbox.",
            "%(count)d earlier jobs still wait for approval in the inbox.",
            count,
        )
        messages.warning(request, message % {"count": count})


def _switch(request: Any, modes: Mapping[Rule, Mode]) -> None:
    with reporting_cancellations(request, list(modes)):
        rules.update_all([(request.actor, r.pk, {"mode": mode}) for r, mode in modes.items()])
    for mode in Mode:
        if names := [rule.name for rule in modes if modes[rule] == mode]:
            one = gettext("“%(name)s” is now in the mode “%(mode)s”.")
            many = gettext("%(count)d automations are now in the mode “%(mode)s”.")
            words = {"name": names[0], "count": len(names), "mode": mode.label}
            messages.success(request, (many if names[1:] else one) % words)


@admin.action(description=_("Switch on, in the mode it last ran in"))
def switch_on(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    """Never simply live: a rule that asked for approval before must go on asking."""
    ran = RuleVersion.objects.of(request.company).filter(
        rule=OuterRef("pk"), definition__mode__in=[mode.value for mode in RUNNING]
    )
    chosen = queryset.annotate(ran_in=Subquery(ran.values(mode=KT("definition__mode"))[:1]))
    _switch(request, {rule: Mode(rule.ran_in or Mode.LIVE) for rule in chosen})


@admin.action(description=_("Go live"))
def go_live(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, dict.fromkeys(queryset, Mode.LIVE))


@admin.action(description=_("Ask for approval first"))
def review(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, dict.fromkeys(queryset, Mode.REVIEW))


@admin.action(description=_("Run in shadow mode"))
def shadow(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, dict.fromkeys(queryset, Mode.SHADOW))


@admin.action(description=_("Pause, and keep the waiting jobs"))
def pause(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, dict.fromkeys(queryset, Mode.PAUSED))


@admin.action(description=_("Switch off, and cancel the waiting jobs"))
def switch_off(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> Any:
    chosen = list(queryset)
    if request.POST.get("post"):
        return _switch(request, dict.fromkeys(chosen, Mode.OFF))
    title = ngettext("Switch this automation off?", "Switch these automations off?", len(chosen))
    return page(request, "switch_off", title, rules=chosen, cost=cost(chosen))
