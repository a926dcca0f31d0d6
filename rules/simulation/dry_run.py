"""Every check of a rule, saved or not, on one record as it is now. Nothing is stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from firmspace.billing.models import Document, Kind
from firmspace.crm.models import Stage
from firmspace.events.models import Event
from firmspace.mail.models import Message
from rules.actions.verdicts import Refusal, Skip
from rules.engine.decision.facts import SUBJECTS, load_facts
from rules.engine.decision.timing import due_time
from rules.engine.decision.verdict import explain
from rules.models import Rule
from rules.simulation.loop import Phase, RuleStep, Simulation, World
from rules.simulation.predictions import Fate, Prediction, in_words
from rules.simulation.preview import last_reported
from rules.simulation.supposing import in_operation, switched_on
from rules.triggers import TIMED, schedule_of, trigger_named
from rules.triggers.chains import data_trigger
from rules.triggers.events import event_on


@dataclass(frozen=True, slots=True)
class Checked:
    label: str
    passed: bool
    details: list[str]


@dataclass(frozen=True, slots=True)
class DryRun:
    due_at: datetime | None  # none, if the record lacks the date that the rule waits for
    checks: list[Checked]
    prediction: Prediction


def candidates(rule: Rule) -> QuerySet:
    """The records that the rule's trigger can happen to."""
    trigger = data_trigger(rule)
    group = trigger.partition(".")[0]
    if group in Kind.values:
        return Document.objects.of(rule.company_id).filter(kind=group)
    rows: QuerySet = SUBJECTS.get(group, SUBJECTS["deal"]).objects.of(rule.company_id)
    if group == "message":
        return rows.filter(pk__in=_arrivals(rule).values("subject_id"))
    return rows


def dry_run(rule: Rule, record: Any) -> DryRun:
    """As if the rule were live, and its trigger happened now or, for a time rule, at its time."""
    company = in_operation(rule.company)
    rule, at, has_date = switched_on(rule, company), timezone.now(), True
    if schedule := schedule_of(rule):
        value = TIMED[rule.trigger].values(schedule.field, [record])[record.pk]
        moment = schedule.moment(value, company.zone)
        at, has_date = max(at, moment or at), moment is not None
    if isinstance(record, Message):
        event = _arrivals(rule).filter(subject_id=record.pk)[0]
        event.pk, event.type, event.at = None, rule.trigger, at
    else:
        event = event_on(rule, record, at)
        event.data |= last_reported(trigger_named(data_trigger(rule)), record)
    facts = load_facts([(rule, event)])[company.pk]
    for stage in Stage.objects.of(company):
        facts.add(stage)

    due = due_time(rule, at, company)
    # The job is there even if the event would make none, so that every check is shown.
    steps = RuleStep(at, Phase.EVENT, 0, rule, event), RuleStep(due, Phase.DUE, 1, rule, event)
    happening, acting = Simulation(World(facts, at), has_effects=False).run(steps)
    findings = {found.name: found for found in explain(happening.situation, at_the_event=True)}
    for finding in explain(acting.situation):
        if finding.name not in findings or findings[finding.name].passed:
            findings[finding.name] = finding
    checks = []
    for name, finding in findings.items():
        details = [in_words(compared, company) for compared in finding.compared]
        if isinstance(finding.verdict, Skip | Refusal) and not details:
            details.append(finding.verdict.message)
        if name != "mode":
            checks.append(Checked(str(finding.label), finding.passed, details))
    end = happening if happening.fate == Fate.NO_JOB else acting
    return DryRun(due if has_date else None, checks, Prediction.of(rule, end.verdict, end.fate))


def _arrivals(rule: Rule) -> QuerySet[Event]:
    return Event.objects.of(rule.company_id).filter(subject_type="message")
