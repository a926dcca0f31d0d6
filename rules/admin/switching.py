"""Changing rules' modes. Switching off costs their waiting jobs, and says so before and after."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_lazy as _, ngettext

from rules.admin.pages import page
from rules.authoring.service import rules
from rules.models import Job, Mode, Rule, Status


def cost(chosen: Sequence[Any]) -> str:
    """Of switching off or deleting rules that the admin has loaded, with their `waiting`."""
    count = sum(rule.waiting for rule in chosen)
    if not count:
        return gettext("No jobs are waiting.")
    message = ngettext(
        "%(count)d waiting job will be cancelled, and cannot be brought back.",
        "%(count)d waiting jobs will be cancelled, and cannot be brought back.",
        count,
    )
    return message % {"count": count}


@contextmanager
def reporting_cancellations(request: Any, chosen: Sequence[Rule]) -> Iterator[None]:
    """Counts what really went: jobs come and go while a person reads the warning."""
    cancelled = Job.objects.of(request.company).filter(rule__in=chosen, status=Status.CANCELLED)
    with transaction.atomic():
        before = cancelled.count()
        yield
        count = cancelled.count() - before
    if count > 0:
        message = ngettext(
            "%(count)d waiting job was cancelled.", "%(count)d waiting jobs were cancelled.", count
        )
        messages.warning(request, message % {"count": count})
    _report_held(request, chosen)


def _report_held(request: Any, chosen: Sequence[Rule]) -> None:
    """Going live releases nothing that a person has been asked about."""
    held = Job.objects.of(request.company).filter(status=Status.WAITING_FOR_REVIEW)
    if count := held.filter(rule__in=chosen, rule__mode=Mode.LIVE).count():
        message = ngettext(
            "%(count)d job that was held before still waits for approval in the inbox.",
            "%(count)d jobs that were held before still wait for approval in the inbox.",
            count,
        )
        messages.warning(request, message % {"count": count})


def _switch(request: Any, chosen: Sequence[Rule], mode: Mode) -> None:
    with reporting_cancellations(request, chosen):
        rules.update_all([(request.actor, rule.pk, {"mode": mode}) for rule in chosen])
    message = ngettext(
        "%(count)d rule is now in the mode “%(mode)s”.",
        "%(count)d rules are now in the mode “%(mode)s”.",
        len(chosen),
    )
    messages.success(request, message % {"count": len(chosen), "mode": mode.label})


@admin.action(description=_("Go live"))
def go_live(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, list(queryset), Mode.LIVE)


@admin.action(description=_("Ask for approval first"))
def review(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, list(queryset), Mode.REVIEW)


@admin.action(description=_("Pause, and keep the waiting jobs"))
def pause(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> None:
    _switch(request, list(queryset), Mode.PAUSED)


@admin.action(description=_("Switch off, and cancel the waiting jobs"))
def switch_off(model_admin: Any, request: Any, queryset: QuerySet[Rule]) -> Any:
    chosen = list(queryset)
    if request.POST.get("post"):
        return _switch(request, chosen, Mode.OFF)
    title = gettext("Switch these rules off?")
    return page(request, "switch_off", title, rules=chosen, cost=cost(chosen))
