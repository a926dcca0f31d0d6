"""An event makes one job for each rule that fits it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial

from django.db import transaction
from django.db.models import Q

from firmspace.companies.team import Team
from firmspace.events.models import Event
from firmspace.events.publishing import Publication
from firmspace.events.rows import insert_rows
from rules.actions.situation import Facts, Situation
from rules.engine import faults
from rules.engine.decide import fits
from rules.engine.facts import Pair, load_facts
from rules.engine.run_local import run_at_once
from rules.engine.timing import due_time
from rules.language.triggers import triggers_hearing
from rules.models import Job, Rule


def listening(publications: Sequence[Publication]) -> Q:
    """The rules that may fit: the index leaves out the others, however many."""
    events = [event for _, event in publications]
    return Q(
        Q(stage=None) | Q(stage__in={event.stage_id for event in events}),
        company__in={event.company_id for event in events},
        trigger__in={trigger for event in events for trigger in triggers_hearing(event.type)},
    )


def make_jobs(publications: Sequence[Publication], rules: Iterable[Rule]) -> None:
    by_company = defaultdict(list)
    for rule in rules:
        by_company[rule.company_id].append(rule)
    candidates = [
        (actor, event, rule)
        for actor, event in publications
        for rule in by_company[event.company_id]
        if rule.trigger in triggers_hearing(event.type)
    ]
    facts = _facts([(rule, event) for _, event, rule in candidates if rule.conditions])
    jobs, immediate = [], []
    for actor, event, rule in candidates:
        if not _wants_a_job(rule, event, facts.get(rule.company_id)):
            continue
        due = due_time(rule, event.at, actor.company)
        job = Job(rule=rule, event=event, deal_id=event.deal_id, due_at=due, run_at=due)
        job.company = actor.company
        jobs.append(job)
        if due <= event.at and not actor.defers_rules:
            immediate.append(job)
    insert_rows(jobs)
    if immediate:
        transaction.on_commit(partial(run_at_once, immediate))


def _facts(pairs: Sequence[Pair]) -> dict[int, Facts]:
    if not pairs:
        return {}
    try:
        with transaction.atomic():  # a savepoint, so that a failed query spares the trigger
            return load_facts(pairs)
    except Exception as error:
        faults.log_fault("Conditions are left until their jobs are due", error)
        return {}


def _wants_a_job(rule: Rule, event: Event, facts: Facts | None) -> bool:
    """Conditions that cannot be judged now are left to the job, which asks again anyway."""
    if rule.conditions and facts:
        try:
            return fits(Situation(rule, event, facts, event.at))
        except Exception as error:
            faults.log_fault(f"The conditions of rule {rule.pk} could not be judged", error)
    if rule.conditions:
        rule = copy(rule)
        rule.conditions = []
    return fits(Situation(rule, event, Facts(rule.company, Team([])), event.at))
