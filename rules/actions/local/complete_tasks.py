from collections import defaultdict
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext, gettext_lazy as _, ngettext

from firmspace.crm.models import Task
from firmspace.crm.services import tasks
from rules.actions.activity import ActivityFacts
from rules.actions.base import LocalAction, Outputs, Proposals
from rules.actions.params import Params
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.language.placeholders import OPEN_TASKS


class CompletionParams(Params):
    kind = forms.ChoiceField(
        label=_("Kind"), required=False, choices=[("", _("of any kind")), *Task.Kind.choices]
    )


class CompleteTasks(LocalAction):
    name = "complete_tasks"
    phrase = _("complete the deal's tasks")
    params = CompletionParams
    counts_on = (OPEN_TASKS,)
    causes = ("task.completed",)
    outputs = {"count": _("Number of tasks completed")}

    def prepare(self, situation: Situation) -> Proposal | Refusal:
        if (deal := situation.deal) is None:
            message = gettext("There is no deal whose tasks could be completed.")
            return Refusal.of_rule("no_deal", message)
        kind = situation.rule.params.get("kind", "")
        found = situation.facts.activity.tasks_of(deal.pk, kind)
        # A task that an earlier job of the batch creates has no id yet.
        stored = sorted(pk for pk in found if pk > 0)
        values = {"deal_id": deal.pk, "kind": kind, "task_ids": stored, "count": len(found)}
        return Proposal(target=str(deal), values=values)

    def plan(self, proposal: Proposal) -> str:
        if not (count := proposal.values["count"]):
            return self.line(gettext("No such task of “{target}” would be open."), proposal)
        template = ngettext(
            "Complete %(count)d task of “{target}”.",
            "Complete %(count)d tasks of “{target}”.",
            count,
        )
        return self.line(template % {"count": count}, proposal)

    def report(self, proposal: Proposal) -> str:
        if not (count := proposal.values["count"]):
            return self.line(gettext("No such task of “{target}” was open."), proposal)
        template = ngettext(
            "Completed %(count)d task of “{target}”.",
            "Completed %(count)d tasks of “{target}”.",
            count,
        )
        return self.line(template % {"count": count}, proposal)

    def expected_output(self, proposal: Proposal) -> dict[str, Any]:
        return {"count": proposal.values["count"]}

    def touches(self, proposal: Proposal) -> tuple[object, ...]:
        return ((Task, proposal.values["deal_id"]),)

    def count(self, proposal: Proposal, activity: ActivityFacts) -> None:
        deal_id = proposal.values["deal_id"]
        activity.open_tasks[deal_id] -= activity.tasks_of(deal_id, proposal.values["kind"])

    def apply(self, work: Proposals) -> Outputs:
        # One that a person has added since the look at the deal stays open.
        seen = Q(pk__in=[pk for _actor, p in work for pk in p.values["task_ids"]])
        rows = Task.across_companies.filter(deal__in=[p.values["deal_id"] for _actor, p in work])
        rows = rows.filter(seen | Q(job_id__isnull=False), done=False).order_by("pk")
        still_open: dict[int, dict[int, str]] = defaultdict(dict)
        for deal_id, pk, kind in rows.select_for_update(no_key=True).values_list(
            "deal", "pk", "kind"
        ):
            still_open[deal_id][pk] = kind
        ticks, outputs = [], []
        for actor, proposal in work:
            own, wanted = still_open[proposal.values["deal_id"]], proposal.values["kind"]
            chosen = [pk for pk, kind in own.items() if wanted in ("", kind)]
            for pk in chosen:
                del own[pk]
                ticks.append((actor, pk, {"done": True}))
            outputs.append({"count": len(chosen)})
        tasks.update_all(ticks)
        return outputs
