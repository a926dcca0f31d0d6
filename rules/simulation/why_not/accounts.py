"""For one deal: what each rule made of each thing that happened to it, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.crm.models import Deal
from firmspace.events.catalogue import RECORD_WRITTEN
from firmspace.events.models import Event
from rules.actions.verdicts import Skip
from rules.models import Job, Mode, Rule, Run
from rules.simulation.dates import PASSED, STARTED, Starts, records_of
from rules.simulation.predictions import moment
from rules.simulation.why_not.answers import (
    WITH_A_JOB,
    Answer,
    Versions,
    add_checks,
    answer_to,
    versions_of,
)
from rules.simulation.why_not.rounds import round_lines
from rules.simulation.why_not.runs import add_runs
from rules.simulation.why_not.unheard import unheard_events
from rules.triggers import is_meant_for, phrase_of, schedule_of
from rules.triggers.steps import STEP
from rules.triggers.timetable.trigger import timetable_of

EVENTS = 100  # the latest of the deal
RECORDS = 10  # of its tasks or documents, the latest whose dates are explained


@dataclass(frozen=True, slots=True)
class Account:
    rule: Rule
    answers: list[Answer]  # latest first
    outlook: str  # what the rule is waiting for, if it has no answers
    rings_at: datetime | None
    # Of a time rule: what becomes of each date, with the name of its record unless it is the deal.
    dates: Sequence[tuple[str, str]] = ()


def why_not(deal: Deal, rules: Sequence[Rule]) -> list[Account]:
    company = deal.company
    of_customer = Q(subject_type="contact", subject_id=deal.contact_id)
    found_it = Run.objects.of(company).filter(deal_id=deal.pk).values_list("event", flat=True)
    about = Q(deal_id=deal.pk) | of_customer | Q(pk__in=list(found_it.order_by("-pk")[:EVENTS]))
    rows = (
        Event.objects.of(company).filter(about).exclude(type__in=[STEP.name, RECORD_WRITTEN.name])
    )
    events = list(rows.order_by("-at", "-pk")[:EVENTS])
    stored = Job.objects.of(company).filter(event__in=events, rule__in=rules)
    jobs = {(job.rule_id, job.event_id): job for job in stored.prefetch_related(*WITH_A_JOB)}
    events += unheard_events(deal, rules, events, EVENTS)
    events.sort(key=lambda event: event.at, reverse=True)
    versions = versions_of(deal, [rule.pk for rule in rules])

    answers: dict[int, list[Answer]] = {rule.pk: [] for rule in rules}
    for rule in rules:
        for event in events:
            job = jobs.get((rule.pk, event.pk))
            answer = answer_to(event, job, versions[rule.pk])
            now_and_then = [rule, answer.rule] if answer.rule else [rule]
            if job or any(is_meant_for(each, event) for each in now_and_then):
                answers[rule.pk].append(answer)
    every = [answer for found in answers.values() for answer in found]
    add_runs(deal, [rule for rule in rules if rule.is_workflow], answers, versions)
    every += [step for answer in every for _title, step in answer.steps]
    add_checks(deal, [answer for answer in every if answer.rule and answer.event.pk])

    return [_account(deal, rule, answers[rule.pk], versions[rule.pk]) for rule in rules]


def _account(deal: Deal, rule: Rule, answers: list[Answer], versions: Versions) -> Account:
    is_listening = rule.mode != Mode.OFF and not rule.is_retired
    if timetable_of(rule) and is_listening:
        return Account(rule, answers, "", None, list(round_lines(rule, deal, versions)))
    schedule = schedule_of(rule)
    if schedule is None or not is_listening:
        return Account(rule, answers, _outlook(rule), None)
    records = list(records_of(deal.company_id, deal.pk, schedule.field).order_by("-pk")[:RECORDS])
    rule.company, now = deal.company, timezone.now()
    starts, lines, rings_at = Starts(rule, records, now), [], None
    answered = {(a.event.subject_type, a.event.subject_id) for a in answers}
    for record in records:
        match start := starts.start_for(record):
            case Skip(code=code) if code == PASSED:
                line = starts.why_passed(record, versions)
            case Skip(code=code, message=line):
                if code == STARTED and (record._meta.model_name, record.pk) in answered:
                    continue
            case _:
                rings_at = min(start, rings_at or start)
                ahead = _("Its time has not come yet: %(time)s.")
                overdue = _("Its time has come: %(time)s. It starts with the next sweep.")
                line = (ahead if start > now else overdue) % {"time": moment(start, deal.company)}
        lines.append(("" if record == deal else str(record), line))
    nothing = _("Nothing that belongs to this deal has the date that the rule waits for.")
    return Account(rule, answers, "" if records else nothing, rings_at, lines)


def _outlook(rule: Rule) -> str:
    if rule.is_retired:
        return _("The rule has been turned into a workflow.")
    if rule.mode == Mode.OFF:
        return _("It is switched off.") if rule.is_workflow else _("The rule is switched off.")
    if rule.follows:
        message = _("It follows “%(rule)s”, which has not set it off for this deal.")
        return message % {"rule": rule.follows}
    message = _("It starts when %(trigger)s. That has not happened here while it was listening.")
    return message % {"trigger": phrase_of(rule.trigger)}
