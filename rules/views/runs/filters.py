from typing import Any

from django import forms
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.validation import MAX_ID
from firmspace.crm.models import Contact, Deal
from rules.models import Job, Rule, Run, RunStatus
from rules.models.rule import START
from rules.views.runs.timeline import about_record
from rules.workflows.counts import AtStep, with_at_step
from rules.workflows.tree import walk
from rules.workflows.wording import Wording


def _hidden_id(label: Any) -> forms.Field:
    limits: dict[str, Any] = {"min_value": 1, "max_value": MAX_ID}
    return forms.IntegerField(label=label, required=False, widget=forms.HiddenInput, **limits)


class RunFilter(forms.Form):
    workflow = forms.TypedChoiceField(label=_("Workflow"), required=False, coerce=int)
    status = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("Any status")), *RunStatus.choices]
    )
    step = forms.ChoiceField(label=_("Step"), required=False)
    there = forms.ChoiceField(label=_("At that step"), required=False)
    deal, contact = _hidden_id(_("Deal")), _hidden_id(_("Customer"))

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
        wording = Wording(company)
        steps = [(placed.key, wording.title(placed.step)) for placed in walk(self.chosen.steps)]
        self._offer("step", _("Any step"), steps)
        self._offer("there", _("Whatever happened"), [(w, capfirst(w.label)) for w in AtStep])

    def _offer(self, name: str, anything: Any, choices: list[Any]) -> None:
        self.fields[name].choices = [("", anything), *choices]  # type: ignore[attr-defined]

    @cached_property
    def record(self) -> Deal | Contact | None:
        """The one whose page has led here."""
        models: dict[str, Any] = {"deal": Deal, "contact": Contact}
        for name, model in models.items():
            if self.is_valid() and (pk := self.cleaned_data[name]):
                return get_object_or_404(model.objects.of(self.company), pk=pk)  # type: ignore[no-any-return]
        return None

    def runs(self) -> QuerySet[Run]:
        runs = about_record(self.record) if self.record else Run.objects.of(self.company)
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
