"""Every check of a rule, saved or not, on one record as it is now. Nothing is stored."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.billing.models import Document, Kind
from firmspace.events.models import Event
from firmspace.mail.models import Message
from rules.actions.situation import Situation
from rules.actions.verdicts import Refusal, Skip
from rules.engine.decision.checks.rounds import left_the_scope
from rules.engine.decision.facts.digests import add_digests, why_unlisted
from rules.engine.decision.facts.loading import SUBJECTS
from rules.engine.decision.timing import due_time
from rules.engine.decision.verdict import explain
from rules.models import Rule
from rules.simulation.dates import Starts
from rules.simulation.loop import Simulation
from rules.simulation.past.changes import supposed_change
from rules.simulation.predictions import Fate, Prediction, in_words
from rules.simulation.present import rounds
from rules.simulation.present.facts import Present
from rules.simulation.preview import last_reported
from rules.simulation.supposing import (
    coming_in_again,
    in_operation,
    recall_uses,
    situation_of,
    switched_on,
)
from rules.simulation.workflows.paths import Path
from rules.simulation.workflows.trial import entering, path_of
from rules.simulation.world import Phase, RuleStep
from rules.triggers import TIMED, trigger_named
from rules.triggers.chains import data_trigger, hears_intake
from rules.triggers.events import event_on
from rules.triggers.timetable.trigger import SCHEDULE, is_digest, timetable_of

_SUPPOSED = ("mode", "restart")  # checks that a dry run cannot fail


@dataclass(frozen=True, slots=True)
class Checked:
    label: str
    passed: bool
    details: list[str]


@dataclass(frozen=True, slots=True)
class DryRun:
    due_at: datetime | None  # none, if a time rule does not start for the record
    checks: list[Checked]
    prediction: Prediction
    waits_for: str = ""  # why it would not act at that time, if so
    # Of a workflow. The rest is about its start.
    path: Path | None = None
    supposes: str = ""


def needs_no_record(rule: Rule) -> bool:
    return data_trigger(rule) == rule.trigger == SCHEDULE.name or hears_intake(rule)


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


def dry_run(rule: Rule, record: Any, coming: Container[str] = ()) -> DryRun:
    """As if the rule were live, and its trigger happened now or, for a time rule, at its time.

    `coming` are the keys of the waits whose event is to come. The others run out.
    """
    really, company = rule.company, in_operation(rule.company)
    rule, now = switched_on(rule, company), timezone.now()
    record, supposes = entering(rule, record) if rule.is_workflow else (record, "")
    start, tells = _start(rule, record, now), ""
    at = now if isinstance(start, Skip) else start
    if timetable_of(rule):
        event = rounds.event_for(rule, record, at)
    elif hears_intake(rule):
        event, tells = coming_in_again(rule, at)
    elif isinstance(record, Message):
        event = _arrivals(rule).filter(subject_id=record.pk)[0]
        event.pk, event.type, event.at = None, rule.trigger, at
    else:
        event = event_on(rule, record, at)
        event.data |= last_reported(trigger_named(data_trigger(rule)), record)
        event.data |= supposed_change(rule, record)
    facts = situation_of(rule, event).facts
    recall_uses(rule, facts)
    if supposes:
        facts.add(record)

    due = due_time(rule, at, company)
    if is_digest(rule):
        add_digests([Situation(rule, event, facts, due)])
    # The job is there even if the event would make none, so that every check is shown.
    steps = RuleStep(at, Phase.EVENT, 0, rule, event), RuleStep(due, Phase.DUE, 1, rule, event)
    happening, acting = Simulation(Present(facts, really, now), has_effects=False).run(steps)
    checks = list(_checks(happening.situation, acting.situation))
    if is_digest(rule):
        left_out = why_unlisted(rounds.candidate(rule, record, due))
        details = [left_out.message] if left_out else []
        checks.insert(0, Checked(_("The digest lists this record"), not left_out, details))
    if isinstance(start, Skip):
        checks.insert(0, Checked(_("The rule starts for this record"), False, [start.message]))
        return DryRun(None, checks, Prediction.of(rule, start, Fate.NO_JOB))
    end = happening if happening.fate == Fate.NO_JOB else acting
    found = DryRun(acting.at, checks, Prediction.of(rule, end.verdict, end.fate), end.waits_for)
    if rule.is_workflow and end.fate == Fate.ACT:
        found = replace(found, path=path_of(rule, event, really, now, coming))
    return replace(found, supposes=supposes or tells)


def _start(rule: Rule, record: Any, now: datetime) -> datetime | Skip:
    if timetable := timetable_of(rule):
        is_own_job = timetable.over and not timetable.digest
        left_out = left_the_scope(rounds.candidate(rule, record, now)) if is_own_job else None
        return left_out or rounds.next_round(rule, now)
    return Starts(rule, [record], now).start_for(record) if rule.trigger in TIMED else now


def _checks(happening: Situation, acting: Situation) -> Iterator[Checked]:
    findings = {found.name: found for found in explain(happening, at_the_event=True)}
    for finding in explain(acting):
        if finding.name not in findings or findings[finding.name].passed:
            findings[finding.name] = finding
    for name, finding in findings.items():
        details = [in_words(compared, acting.company) for compared in finding.compared]
        if isinstance(finding.verdict, Skip | Refusal) and not details:
            details.append(finding.verdict.message)
        if name not in _SUPPOSED and (name != "round" or timetable_of(acting.rule)):
            yield Checked(str(finding.label), finding.passed, details)


def _arrivals(rule: Rule) -> QuerySet[Event]:
    """Of mail that has come in or come back, whichever the rule is about."""
    return Event.objects.of(rule.company_id).filter(subject_type="message", type=data_trigger(rule))
