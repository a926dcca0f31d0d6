"""The runs of workflows, as everyone in the company may see them."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company, Role
from firmspace.web.access import MemberRequest, requires
from firmspace.web.paging import page_of
from rules.models import Job, Rule, Run, RunStatus
from rules.models.rule import START
from rules.simulation.predictions import about
from rules.workflows.counts import AtStep, with_at_step
from rules.workflows.tree import walk


class RunFilter(forms.Form):
    workflow = forms.TypedChoiceField(label=_("Workflow"), required=False, coerce=int)
    status = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("Any status")), *RunStatus.choices]
    )
    step = forms.ChoiceField(label=_("Step"), required=False)
    there = forms.ChoiceField(label=_("At that step"), required=False)

    def __init__(self, company: Company, data: Any) -> None:
        """A step can be chosen once a workflow is."""
        super().__init__(data)
        self.company = company
        workflows = Rule.objects.of(company).filter(action=START).order_by("name", "pk")
        self.chosen = next((w for w in workflows if str(w.pk) == data.get("workflow")), None)
        offered = [(w.pk, w.name) for w in workflows if not w.archived_at or w == self.chosen]
        self._offer("workflow", _("Any workflow"), offered)
        if self.chosen is None:
            del self.fields["step"], self.fields["there"]
            return
        steps = [(p.key, p.step.get("name", p.key)) for p in walk(self.chosen.steps)]
        self._offer("step", _("Any step"), steps)
        self._offer("there", _("Whatever happened"), [(w, capfirst(w.label)) for w in AtStep])

    def _offer(self, name: str, anything: Any, choices: list[Any]) -> None:
        self.fields[name].choices = [("", anything), *choices]  # type: ignore[attr-defined]

    def runs(self) -> QuerySet[Run]:
        runs = Run.objects.of(self.company)
        if not self.is_valid():
            return runs.none()
        wanted = {name: value for name, value in self.cleaned_data.items() if value}
        runs = runs.filter(**{n: wanted[n] for n in ("workflow", "status") if n in wanted})
        if not (self.chosen and wanted.keys() & {"step", "there"}):
            return runs
        steps = self.chosen.step_rows.filter(archived_at=None)
        steps = steps.filter(step_key=wanted["step"]) if "step" in wanted else steps
        jobs = with_at_step(Job.objects.of(self.company).filter(rule__in=steps))
        jobs = jobs.filter(at_step=wanted["there"]) if "there" in wanted else jobs
        return runs.filter(pk__in=jobs.values("run"))


@requires(Role.MEMBER)
def listing(request: MemberRequest) -> HttpResponse:
    form = RunFilter(request.company, request.GET)
    page = page_of(request, form.runs().select_related("workflow", "event", "step").order_by("-pk"))
    rows = [(run, about(run.event)) for run in page]
    return render(request, "runs/list.html", {"form": form, "page": page, "rows": rows})
