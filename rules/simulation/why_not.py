"""For one deal: what each rule made of each thing that happened to it, and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.crm.models import Deal
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.web.retelling import retold
from rules.actions.verdicts import Skip
from rules.engine.decision.verdict import explain
from rules.language.watched import CHANGE
from rules.models import Job, Mode, Rule, RuleVersion, Status
from rules.simulation.dates import PASSED, STARTED, Starts, records_of
from rules.simulation.loop import Phase, RuleStep, Simulation
from rules.simulation.past.facts import Past
from rules.simulation.past.unheard import unheard_events, why_unheard
from rules.simulation.predictions import in_words, moment
from rules.simulation.supposing import in_operation
from rules.simulation.why_no_round import round_lines
from rules.triggers import is_meant_for, phrase_of, schedule_of
from rules.triggers.changed import change_in_words
from rules.triggers.timetable.trigger import timetable_of

EVENTS = 100  # the latest of the deal
RECORDS = 10  # of its tasks or documents, the latest whose dates are explained

Versions = Sequence[tuple[datetime, Rule]]  # of one rule, latest first


@dataclass(slots=True)
class Answer:
    event: Event  # unsaved, for a write that told no rule
    job: Job | None
    rule: Rule | None  # as it was at `judged_at`
    judged_at: datetime
    reason: str = ""
    values: list[str] = field(default_factory=list)

    @property
    def happened(self) -> str:
        event = self.event
        if event.type == catalogue.STAGE_ENTERED.name:
            return _("The deal entered %(name)s") % {"name": event.data["stage"].get("name", "")}
        if change := event.data.get(CHANGE):
            return change_in_words(change)
        return _("When %(trigger)s") % {"trigger": phrase_of(event.type)}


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
    rows = Event.objects.of(company).filter(Q(deal_id=deal.pk) | of_customer)
    events = list(rows.order_by("-at", "-pk")[:EVENTS])
    stored = Job.objects.of(company).filter(event__in=events, rule__in=rules)
    stored = stored.prefetch_related("rule", "tries", "interventions__user", "reviews__decided_by")
    jobs = {(job.rule_id, job.event_id): job for job in stored}
    events += unheard_events(deal, rules, events, EVENTS)
    events.sort(key=lambda event: event.at, reverse=True)
    versions = defaultdict(list)
    for version in RuleVersion.objects.of(company).filter(rule__in=rules):
        versions[version.rule_id].append((version.at, version.as_rule()))

    answers: dict[int, list[Answer]] = {rule.pk: [] for rule in rules}
    for rule in rules:
        for event in events:
            job = jobs.get((rule.pk, event.pk))
            answer = _answer(event, job, versions[rule.pk])
            now_and_then = [rule, answer.rule] if answer.rule else [rule]
            if job or any(is_meant_for(each, event) for each in now_and_then):
                answers[rule.pk].append(answer)
    _add_checks(deal, [a for found in answers.values() for a in found if a.rule and a.event.pk])

    return [_account(deal, rule, answers[rule.pk], versions[rule.pk]) for rule in rules]


def _account(deal: Deal, rule: Rule, answers: list[Answer], versions: Versions) -> Account:
    if timetable_of(rule) and rule.mode != Mode.OFF:
        return Account(rule, answers, "", None, list(round_lines(rule, deal, versions)))
    schedule = schedule_of(rule)
    if schedule is None or rule.mode == Mode.OFF:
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


def _answer(event: Event, job: Job | None, versions: Versions) -> Answer:
    """As far as the records tell."""
    tried = max(job.tries.all(), key=lambda attempt: attempt.number, default=None) if job else None
    if job and tried and job.status != Status.CANCELLED:
        rule = next((rule for _at, rule in versions if rule.version == tried.rule_version), None)
        return Answer(event, job, rule, tried.started_at, retold(tried.message))
    answer = Answer(event, job, next((r for at, r in versions if at <= event.at), None), event.at)
    if job and job.status == Status.CANCELLED:
        answer.reason = job.cancelled_because
    elif job:
        answer.reason = _("Its job is still waiting.")
    elif answer.rule is None:
        answer.reason = _("The rule did not exist yet.")
    elif not event.pk:
        answer.reason = why_unheard(event, answer.rule)
    return answer


def _add_checks(deal: Deal, answers: list[Answer]) -> None:
    """Ask the engine again, with the rule and the facts of that moment."""
    answers = [a for a in answers if a.job is None or a.job.status == Status.SKIPPED]
    if not answers:
        return
    answers.sort(key=lambda answer: (answer.judged_at, answer.job is not None))
    steps = [
        RuleStep(a.judged_at, Phase.DUE if a.job else Phase.EVENT, number, a.rule, a.event)
        for number, a in enumerate(answers)
        if a.rule
    ]
    past = Past(in_operation(deal.company), [step.rule for step in steps], steps[0].at)
    for answer, result in zip(answers, Simulation(past, has_effects=False).run(steps), strict=True):
        job = answer.job
        failed = [f for f in explain(result.situation, at_the_event=job is None) if not f.passed]
        if job:  # its own record says why; the check only adds the values
            alike = (
                f for f in failed if isinstance(f.verdict, Skip) and f.verdict.code == job.code
            )
            failed = [finding for finding in alike if finding.compared]
        elif not failed:
            answer.reason = _("The rule applied, but its job is no longer stored.")
        elif isinstance(verdict := failed[0].verdict, Skip):
            other = _("The rule had another trigger then.")
            answer.reason = other if verdict.code == "rule_changed" else verdict.message
        else:
            answer.reason, failed = _("The rule was switched off."), []
        if failed:
            answer.values = [in_words(c, deal.company) for c in failed[0].compared if not c.holds]


def _outlook(rule: Rule) -> str:
    if rule.mode == Mode.OFF:
        return _("The rule is switched off.")
    if rule.follows:
        message = _("It follows “%(rule)s”, which has not set it off for this deal.")
        return message % {"rule": rule.follows}
    message = _("It starts when %(trigger)s. That has not happened here while it was listening.")
    return message % {"trigger": phrase_of(rule.trigger)}
