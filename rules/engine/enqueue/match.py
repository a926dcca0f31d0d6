"""Hears every write and every event, in their transaction. Each rule that fits gets a job."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q

from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.events.models import Event
from firmspace.events.publishing import Publication
from firmspace.events.records import Write
from rules.actions.situation import Facts, Situation
from rules.engine import faults
from rules.engine.decision.checks import conditions
from rules.engine.decision.facts.loading import Pair, load_facts
from rules.engine.decision.verdict import hears
from rules.engine.enqueue import signals, timer_upkeep
from rules.engine.enqueue.jobs import enqueue
from rules.engine.enqueue.listeners import rules_that
from rules.language.conditions import fields_in
from rules.language.work import MAX_WORK, SHARE, TooMuchWork, work_done
from rules.models import Rule
from rules.models.rule import BRANCH, WAIT
from rules.triggers import triggers_hearing

Candidate = tuple[Actor, Event, Rule]

_ALWAYS = 20_000  # the work left for each rule's conditions, once an event has had its `SHARE`


def hear(publications: Sequence[Publication], writes: Sequence[Write[Any]]) -> None:
    """Timers and jobs share one reading of the rules, since a person is waiting for the save."""
    moves = timer_upkeep.note_moves(writes)
    if not (moves or publications):
        return
    actors = [actor for actor, _ in publications] + [write.actor for write in writes]
    companies = {actor.company.pk: actor.company for actor in actors}
    rules = rules_that(timer_upkeep.watching(moves) | listening(publications), companies)
    timer_upkeep.set_timers(moves, rules)
    make_jobs(publications, rules)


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
    wanted = fitting(candidates)
    # A step that waits has its job already, in each run that has come to it.
    signals.note([(actor, event, rule) for actor, event, rule in wanted if rule.action == WAIT])
    enqueue([(actor, event, rule) for actor, event, rule in wanted if rule.action != WAIT])


def fitting(candidates: Sequence[Candidate]) -> list[Candidate]:
    # A trigger's parameters turn most events away. Without any, the conditions are likelier to.
    likely = [(a, e, r) for a, e, r in candidates if not r.trigger_params or _hears(r, e)]
    return [(a, e, r) for a, e, r in _by_conditions(likely) if _hears(r, e)]


def _hears(rule: Rule, event: Event) -> bool:
    return hears(Situation(rule, event, Facts(rule.company, Team([])), event.at))


def _by_conditions(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """All rules together have one `SHARE` of work for an event, since its save has the lock."""
    facts = _facts([(actor, event, rule) for actor, event, rule in candidates if rule.conditions])
    work = defaultdict[int, int](int)
    for actor, event, rule in candidates:
        before, left = work_done(), max(SHARE - work[id(event)], _ALWAYS)
        # A step that waits has no job that would ask again.
        may_hold = _may_hold(rule, event, facts, MAX_WORK if rule.action == WAIT else left)
        work[id(event)] += work_done() - before
        if may_hold:
            yield actor, event, rule


def _facts(candidates: Sequence[Candidate]) -> dict[int, Facts]:
    """What the conditions look at, and nothing that only the rules' actions would need."""
    if not candidates:
        return {}
    try:
        with transaction.atomic():  # a savepoint, so that a failed query spares the trigger
            return load_facts(_as_one_rule(candidates), for_conditions=True)
    except Exception as error:
        faults.log_fault("Conditions are left until their jobs are due", error)
        return {}


def _as_one_rule(candidates: Sequence[Candidate]) -> list[Pair]:
    """Each event once, with a rule that only asks: about every field that one of them names."""
    fields = fields_in([each for _, _, rule in candidates for each in rule.conditions])
    asking = [{"field": field, "op": "empty"} for field in fields]
    events = {id(event): (actor.company, event) for actor, event, _ in candidates}.values()
    companies = {company for company, _ in events}
    rules = {c: Rule(company=c, action=BRANCH, conditions=asking) for c in companies}
    return [(rules[company], event) for company, event in events]


def _may_hold(rule: Rule, event: Event, facts: dict[int, Facts], most: int) -> bool:
    """Conditions that cannot be judged now are left to the job, which asks again anyway."""
    if not (rule.conditions and rule.company_id in facts):
        return True
    try:
        return conditions.hold(Situation(rule, event, facts[rule.company_id], event.at), most)
    except TooMuchWork:
        return rule.action != WAIT
    except Exception as error:
        faults.log_fault(f"The conditions of rule {rule.pk} could not be judged", error)
        return True
