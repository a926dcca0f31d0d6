"""What an admin has decided about an incident's jobs."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_lazy as _, ngettext, ngettext_lazy

from firmspace.companies.team import colleagues
from firmspace.core.actor import Actor
from firmspace.core.validation import MAX_ID
from rules.engine import by_hand
from rules.inbox import incidents
from rules.inbox.items import BLOCKS_A_RUN, LEFT_BEHIND
from rules.inbox.steering import RUNS_STOPPED
from rules.models import Incident, Job, Status

_STORABLE_TIME = [
    MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(9000, 1, 1, tzinfo=UTC)),
]
_GO_ON = ngettext_lazy(
    "%(count)d run goes on, without an output from this step.",
    "%(count)d runs go on, without an output from this step.",
    "count",
)
_NOT_AGAIN = ngettext_lazy(
    "%(count)d job cannot be tried again, because its run has ended or gone on.",
    "%(count)d jobs cannot be tried again, because their runs have ended or gone on.",
    "count",
)
_FOR_RUNS = {
    "mark_done": (BLOCKS_A_RUN, _GO_ON),
    "discard": (BLOCKS_A_RUN, RUNS_STOPPED),
    "retry": (LEFT_BEHIND, _NOT_AGAIN),
    "resend": (LEFT_BEHIND, _NOT_AGAIN),
}


class Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        return [forms.IntegerField(min_value=1, max_value=MAX_ID).clean(pk) for pk in value or []]


class DecisionForm(forms.Form):
    act = forms.ChoiceField(
        choices=[(act, act) for act in ("retry", "resend", "mark_done", "discard", "reassign")]
    )
    scope = forms.ChoiceField(choices=[("selected", ""), ("all", "")])
    job = Ids(required=False)
    # When the newest of the jobs on show had ended. What failed later, or again, nobody has seen.
    seen = forms.DateTimeField(required=False, validators=_STORABLE_TIME)
    not_arrived = forms.BooleanField(required=False)
    evidence = forms.CharField(
        label=_("How do you know that it is done?"), max_length=2000, required=False
    )
    owner: forms.ModelChoiceField = forms.ModelChoiceField(
        None,
        label=_("Colleague"),
        required=False,
        empty_label=_("Choose a colleague"),
        help_text=_("Anyone can look into the cause. Only an admin can decide about the jobs."),
    )

    def __init__(self, actor: Actor, incident: Incident, data: Any) -> None:
        super().__init__(data)
        self.actor, self.incident = actor, incident
        self.aside = ""  # what carrying it out has meant for runs
        self.fields["owner"].queryset = colleagues(actor.company)  # type: ignore[attr-defined]

    def clean(self) -> None:
        values = self.cleaned_data
        act, selected = values.get("act"), values.get("job", [])
        if self.errors:
            return
        if values["scope"] == "selected" and not selected:
            self.add_error(None, _("Select at least one job, or choose all."))
        elif act == "resend" and not (values["not_arrived"] and len(selected) == 1):
            self.add_error(None, _("Confirm that it did not arrive. Else it may arrive twice."))
        elif act == "mark_done" and not values["evidence"]:
            self.add_error("evidence", _("Say how you know that it is done."))
        elif act == "reassign" and not values["owner"]:
            self.add_error("owner", _("Choose who takes over."))

    def carry_out(self) -> str:
        """Returns what happened, or nothing if nothing did."""
        actor, values, jobs = self.actor, self.cleaned_data, self._jobs()
        if values["act"] == "reassign":
            return self._reassign(jobs)
        concerned, sentence = _FOR_RUNS[values["act"]]
        if steps := jobs.filter(concerned).count():
            self.aside = sentence % {"count": steps}
        if values["act"] == "mark_done":
            mark = partial(by_hand.mark_done, evidence=values["evidence"])
            count = incidents.settle_all(actor, jobs, mark)
            text = ngettext(
                "%(count)d job is marked as done.", "%(count)d jobs are marked as done.", count
            )
        elif values["act"] == "discard":
            count = incidents.settle_all(actor, jobs, by_hand.cancel)
            text = ngettext("%(count)d job is discarded.", "%(count)d jobs are discarded.", count)
        else:
            count = self._retry(jobs)
            text = ngettext(
                "%(count)d job is checked and tried again.",
                "%(count)d jobs are checked and tried again.",
                count,
            )
        return text % {"count": count} if count else ""

    def _jobs(self) -> QuerySet[Job]:
        values = self.cleaned_data
        if values["seen"] is None:
            return self.incident.jobs.none()
        jobs = self.incident.jobs.filter(ended_at__lte=values["seen"])
        is_all = values["scope"] == "all" and values["act"] != "resend"
        return jobs if is_all else jobs.filter(pk__in=values["job"])

    def _retry(self, jobs: QuerySet[Job]) -> int:
        if self.cleaned_data["act"] == "resend":
            return incidents.settle_one(self.actor, jobs, by_hand.retry)
        failed = jobs.filter(status=Status.FAILED)
        settle = incidents.settle_one if self._is_single() else incidents.settle_all
        return settle(self.actor, failed, by_hand.retry)

    def _is_single(self) -> bool:
        return self.cleaned_data["scope"] == "selected" and len(self.cleaned_data["job"]) == 1

    def _reassign(self, jobs: QuerySet[Job]) -> str:
        owner = self.cleaned_data["owner"]
        if self.cleaned_data["scope"] == "all":
            done = incidents.hand_over(self.actor, self.incident, owner)
            return gettext("%(name)s now has this incident.") % {"name": owner} if done else ""
        count = incidents.split_off(self.actor, self.incident, jobs, owner)
        text = ngettext(
            "%(name)s now has %(count)d job, in a new incident.",
            "%(name)s now has %(count)d jobs, in a new incident.",
            count,
        )
        return text % {"name": owner, "count": count} if count else ""
