"""One run of a workflow, saved or not. Whoever asks chooses which of its waits get their event."""

from collections.abc import Container
from copy import copy
from datetime import UTC, datetime
from typing import Any

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.crm.models import Contact, Deal, Stage
from firmspace.events.catalogue import MESSAGE_RECEIVED, STAGE_ENTERED
from firmspace.events.models import Event
from rules.actions.situation import Facts
from rules.engine.decision.facts.loading import load_facts
from rules.language.placeholders import PLACEHOLDERS
from rules.models import Rule
from rules.simulation.announcing import records_heard_of
from rules.simulation.loop import Simulation
from rules.simulation.past.changes import supposed_change
from rules.simulation.present.facts import Present
from rules.simulation.present.outlook import entries_of
from rules.simulation.preview import last_reported
from rules.simulation.workflows.assumptions import SUPPOSED
from rules.simulation.workflows.drafts import live_rows
from rules.simulation.workflows.paths import Path, paths_in
from rules.simulation.world import MADE_UP, Phase, RuleStep
from rules.triggers import trigger_named
from rules.triggers.records.changed import watched_by
from rules.triggers.records.deals import ARRIVALS, CLOSING_KINDS

_FOR_EVER = datetime.max.replace(tzinfo=UTC)


def entering(workflow: Rule, record: Any) -> tuple[Any, str]:
    """A deal that is not in the stage whose entry starts the workflow is supposed to enter it."""
    is_elsewhere = workflow.trigger == STAGE_ENTERED.name and record.stage_id != workflow.stage_id
    stages = Stage.objects.of(workflow.company_id).filter(pk=workflow.stage_id or 0)
    if not (stage := stages.first() if is_elsewhere else None):
        return record, ""
    record = copy(record)
    record.stage = stage
    return record, _("Assumes that the deal enters “%(stage)s” now.") % {"stage": stage}


def path_of(
    draft: Rule, event: Event, company: Company, now: datetime, coming: Container[str]
) -> Path:
    """Of the run that the event begins. The `company` is as it really is."""
    workflow, *steps = live_rows(draft)
    pairs = [(rule, event) for rule in (workflow, workflow.exit_rule(), *steps)]
    facts = load_facts(pairs + records_heard_of(pairs[:1]))[company.pk]
    for stage in Stage.objects.of(company):
        facts.add(stage)
    if deal := facts.get(Deal, event.deal_id):
        deal.stage_id = event.stage_id or deal.stage_id  # it may only be supposed to be there
    facts.signals.clear()
    world = ChosenEvents(facts, company, now, coming)
    loop = Simulation(world, until=_FOR_EVER, workflows=[workflow, *steps])
    event.pk = MADE_UP - 1
    results = loop.run([RuleStep(event.at, Phase.DUE, 0, workflow, event)])
    [path] = paths_in(entries_of(results, company, {})).values()
    return path


class ChosenEvents(Present):
    def __init__(self, facts: Facts, company: Company, now: datetime, keys: Container[str]) -> None:
        super().__init__(facts, company, now)
        self._keys = keys

    def suppose(self, wait: RuleStep, facts: Facts, since: datetime) -> Event | None:
        """Halfway through. It changes the records only if it is a reply or a move."""
        step, waiting = wait.rule, wait.event
        if step.step_key not in self._keys:
            return None
        at = since + (wait.at - since) / 2
        deal, contact = facts.get(Deal, waiting.deal_id), facts.get(Contact, waiting.contact_id)
        if contact and step.trigger == MESSAGE_RECEIVED.name:
            contact.last_replied_at = at
        if deal and step.trigger in ARRIVALS and (stage_id := _destination(step, deal, facts)):
            deal.stage_id, facts.activity.entered_at[deal.pk] = stage_id, at
        data = _stand_ins(step, facts.company, at)
        data |= last_reported(trigger_named(step.trigger), deal) if deal else {}
        if watched := watched_by(step):
            changed = deal if watched.kind == "deal" else contact
            data |= supposed_change(step, changed, as_wanted=True)
        ids = {"deal_id": waiting.deal_id, "contact_id": waiting.contact_id}
        stage_id = deal.stage_id if deal else None
        return Event(pk=SUPPOSED, at=at, type=step.trigger, stage_id=stage_id, data=data, **ids)


def _destination(step: Rule, deal: Deal, facts: Facts) -> int | None:
    """The stage that the step names; or else the next that it would hear of."""
    kind, stages = CLOSING_KINDS.get(step.trigger), facts.all(Stage)
    stages.sort(key=lambda stage: (stage.position, stage.pk))
    here = next(index for index, stage in enumerate(stages) if stage.pk == deal.stage_id)
    own = (stage for stage in stages if stage.pipeline_id == stages[here].pipeline_id)
    fitting = (s.pk for s in own if (s.kind == kind if kind else stages.index(s) > here))
    return step.stage_id or next(fitting, None)


def _stand_ins(step: Rule, company: Company, at: datetime) -> dict[str, Any]:
    """For all that the event would tell, so that no later step fails for a missing output."""
    by_kind = {"date": company.day_of(at).isoformat(), "money": "0"}
    groups, data = trigger_named(step.trigger).groups, dict[str, Any]()
    for each in PLACEHOLDERS:
        if each.group in groups:
            data.setdefault(each.group, {})[each.path.partition(".")[2]] = by_kind.get(
                each.kind, "…"
            )
    return data
