"""For one deal: what each rule made of each thing that happened to it, and why."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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
from rules.models import Job, Mode, Rule, RuleVersion, Run, Status
from rules.simulation.dates import PASSED, STARTED, Starts, records_of
from rules.simulation.loop import Simulation
from rules.simulation.past.facts import Past
from rules.simulation.past.unheard import unheard_events, why_unheard
from rules.simulation.predictions import in_words, moment
from rules.simulation.supposing import in_operation
from rules.simulation.why_no_round import round_lines
from rules.simulation.workflows.stories import Story
from rules.simulation.world import Phase, RuleStep
from rules.triggers import is_meant_for, phrase_of, schedule_of
from rules.triggers.changed import change_in_words
from rules.triggers.steps import STEP
from rules.triggers.timetable.trigger import timetable_of
from rules.workflows.wording import Wording

EVENTS = 100  # the latest of the deal
RECORDS = 10  # of its tasks or documents, the latest whose dates are explained
RUNS = 5  # of each workflow, the latest whose steps are explained
_WITH_A_JOB = ("rule", "tries", "interventions__user", "reviews__decided_by")

Versions = Sequence[tuple[datetime, Rule]]  # of one rule, latest first


@dataclass(slots=True)
class Answer:
    event: Event  # unsaved, for a write that told no rule
    job: Job | None
    rule: Rule | None  # as it was at `judged_at`
    judged_at: datetime
    reason: str = ""
    values: list[str] = field(default_factory=list)
    # Of a workflow that has begun a run.
    run: Run | None = None
    steps: list[tuple[str, "Answer"]] = field(default_factory=list)  # each with its title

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
    found_it = Run.objects.of(company).filter(deal_id=deal.pk).values_list("event", flat=True)
    about = Q(deal_id=deal.pk) | of_customer | Q(pk__in=list(found_it.order_by("-pk")[:EVENTS]))
    rows = Event.objects.of(company).filter(about).exclude(type=STEP.name)
    events = list(rows.order_by("-at", "-pk")[:EVENTS])
    stored = Job.objects.of(company).filter(event__in=events, rule__in=rules)
    jobs = {(job.rule_id, job.event_id): job for job in stored.prefetch_related(*_WITH_A_JOB)}
    events += unheard_events(deal, rules, events, EVENTS)
    events.sort(key=lambda event: event.at, reverse=True)
    versions = _versions(deal, [rule.pk for rule in rules])

    answers: dict[int, list[Answer]] = {rule.pk: [] for rule in rules}
    for rule in rules:
        for event in events:
            job = jobs.get((rule.pk, event.pk))
            answer = _answer(event, job, versions[rule.pk])
            now_and_then = [rule, answer.rule] if answer.rule else [rule]
            if job or any(is_meant_for(each, event) for each in now_and_then):
                answers[rule.pk].append(answer)
    every = [answer for found in answers.values() for answer in found]
    _add_runs(deal, [rule for rule in rules if rule.is_workflow], answers, versions)
    every += [step for answer in every for _title, step in answer.steps]
    _add_checks(deal, [answer for answer in every if answer.rule and answer.event.pk])

    return [_account(deal, rule, answers[rule.pk], versions[rule.pk]) for rule in rules]


def _versions(deal: Deal, rule_ids: Collection[int]) -> Mapping[int, Versions]:
    versions = defaultdict(list)
    for version in RuleVersion.objects.of(deal.company).filter(rule__in=rule_ids):
        versions[version.rule_id].append((version.at, version.as_rule()))
    return versions


def _add_runs(
    deal: Deal,
    workflows: Sequence[Rule],
    answers: Mapping[int, Sequence[Answer]],
    versions: Mapping[int, Versions],
) -> None:
    """A start that has led to a run is told by that run, and each of its jobs gets an answer."""
    starts = {(w.pk, a.event.pk): a for w in workflows for a in answers[w.pk] if a.job}
    rows = Run.objects.of(deal.company).filter(event__in={pk for _workflow, pk in starts})
    runs = rows.filter(workflow__in=workflows).order_by("-pk").in_bulk()
    by_workflow = defaultdict(list)
    for run in runs.values():
        by_workflow[run.workflow_id].append(run)
    told = [run for latest in by_workflow.values() for run in latest[:RUNS]]
    jobs = Job.objects.of(deal.company).filter(run__in=told).select_related("event").order_by("pk")
    visits = defaultdict(list)
    for job in jobs.prefetch_related(*_WITH_A_JOB):
        job.run = runs[job.run_id]
        visits[job.run_id].append(job)
    of_steps, wording = _versions(deal, {job.rule_id for job in jobs}), Wording(deal.company)
    for run in (run for run in runs.values() if (run.workflow_id, run.event_id) in starts):
        start, saved = starts[run.workflow_id, run.event_id], versions[run.workflow_id]
        story = Story(run, saved, wording)
        run.event, run.workflow = start.event, story.last_version
        start.run, start.reason, start.values = run, story.state(), story.never_seen()
        for job in visits[run.pk]:
            step = _answer(job.event, job, of_steps[job.rule_id])
            step.values = story.choice_at(job.rule.step_key)
            start.steps.append((story.title(job.rule.step_key), step))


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
    runs = [answer.job.run for answer in answers if answer.job and answer.job.run_id]
    rules = [step.rule for step in steps] + [run.workflow for run in runs]
    past = Past(in_operation(deal.company), rules, steps[0].at)
    for run in runs:
        past.facts.add(run)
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
            is_exit = failed[0].name == "exit"  # there, the conditions that hold are the reason
            telling = (c for c in failed[0].compared if bool(c.holds) == is_exit)
            answer.values += [in_words(compared, deal.company) for compared in telling]


def _outlook(rule: Rule) -> str:
    if rule.mode == Mode.OFF:
        return _("It is switched off.") if rule.is_workflow else _("The rule is switched off.")
    if rule.follows:
        message = _("It follows “%(rule)s”, which has not set it off for this deal.")
        return message % {"rule": rule.follows}
    message = _("It starts when %(trigger)s. That has not happened here while it was listening.")
    return message % {"trigger": phrase_of(rule.trigger)}
