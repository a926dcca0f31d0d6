"""Undoing many jobs at once: choose a time, see what it would come to, and then confirm that."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _, gettext_lazy, ngettext

from rules.admin.pages import page
from rules.models import Intervention, Job, Mode, Rule
from rules.undo import undoing
from rules.undo.summary import SHOWN, summary_of
from rules.workflows.counts import jobs_with_steps


class UndoForm(forms.Form):
    since = forms.DateTimeField(
        label=gettext_lazy("Everything since"),
        widget=forms.TextInput({"type": "datetime-local"}),
    )
    # When the preview was made. What has acted since then was not shown, and so is not undone.
    until = forms.DateTimeField(required=False)

    def selection(self, jobs: QuerySet[Job], now: datetime) -> QuerySet[Job]:
        until = min(self.cleaned_data["until"] or now, now)
        return undoing.ended_since(jobs, self.cleaned_data["since"]).filter(ended_at__lte=until)


def of_rule(request: Any, pk: int) -> HttpResponse:
    """Also of a deleted rule: deleting it may have been the first thought."""
    rule = get_object_or_404(Rule.objects.of(request.company), pk=pk, built_in=False)
    jobs = jobs_with_steps(rule)
    context: dict[str, Any] = {"rule": rule, "goes_on": rule.mode in (Mode.LIVE, Mode.REVIEW)}
    now, is_confirmed = timezone.now(), request.method == "POST"
    midnight = datetime.combine(request.company.today(), time.min).isoformat(timespec="minutes")
    since = request.GET.get("since", midnight)
    form = UndoForm({"since": since, "until": request.POST.get("until")})
    if form.is_valid():
        jobs = form.selection(jobs, now)
        if is_confirmed:
            _undo(request, jobs)
            return redirect(request.get_full_path())
        undos = Intervention.objects.of(request.company).filter(
            kind=Intervention.Kind.UNDO, job__in=jobs
        )
        in_part = undos.exclude(note="").select_related("job__rule").order_by("-job")
        context |= {
            "summary": summary_of(undoing.preview(request.actor, jobs)),
            "undone_before": undos.count(),
            "undone_in_part": in_part[:SHOWN],
        }
    context |= {"form": form, "now": now, "shown": SHOWN, "days": settings.HISTORY_DAYS}
    return page(request, "undo", _("Undo"), **context)


def _undo(request: Any, jobs: QuerySet[Job]) -> None:
    count = undoing.undo(request.actor, jobs).undone
    text = ngettext("%(count)d job was undone.", "%(count)d jobs were undone.", count)
    level = messages.SUCCESS if count else messages.WARNING
    messages.add_message(request, level, text % {"count": count})
