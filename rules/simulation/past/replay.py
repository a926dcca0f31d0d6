"""Plays the stored past to a rule, and to those that lead to it."""

from collections.abc import Container, Iterator, Sequence
from datetime import datetime
from heapq import merge
from itertools import pairwise
from operator import itemgetter

from django.db.models import Q

from firmspace.events.models import Change
from rules.engine.decision.facts.activity import activity_of
from rules.models import Job, Rule
from rules.models.rule import WAIT
from rules.simulation.loop import Simulation
from rules.simulation.past.changes import change_steps
from rules.simulation.past.events import notional, stored_events
from rules.simulation.past.facts import Past
from rules.simulation.past.rounds import PastRounds
from rules.simulation.world import Phase, RuleStep, Simulated
from rules.triggers import TIMED
from rules.triggers.dates.schedule import stamp
from rules.triggers.dates.timer import model_of
from rules.triggers.records.changed import watched_by
from rules.triggers.timetable.trigger import timetable_of


def replay(
    chain: Sequence[Rule], start: datetime, end: datetime, steps: Sequence[Rule] = ()
) -> Iterator[Simulated]:
    """What becomes of the events and jobs of the chain's last rule, and of its `steps`."""
    first, last, undone = chain[0], chain[-1], _jobs_that_edited([*chain, *steps], start)
    rules = [*chain, *steps]
    past = (PastRounds if timetable_of(first) else Past)(first.company, rules, start, undone)
    listening = [first, *(step for step in steps if step.action == WAIT)]
    sources = [_happenings(rule, past, end, undone) for rule in listening]
    followers = {leader.pk: [follower] for leader, follower in pairwise(chain)}
    workflows = [last, *steps] if steps else ()
    loop = Simulation(past, until=end, followers=followers, workflows=workflows)
    results = loop.run(merge(*sources, key=itemgetter(0, 1)))
    return (result for result in results if result.run or result.situation.rule is last)


def _happenings(
    rule: Rule, past: Past, end: datetime, undone_jobs: Container[int]
) -> Iterator[RuleStep]:
    if timetable_of(rule) and isinstance(past, PastRounds):
        return past.steps(end)
    if rule.trigger in TIMED:
        return _timers(rule, past, past.now, end)
    if watched := watched_by(rule):
        return change_steps(rule, watched, past.now, end, undone_jobs)
    events = enumerate(stored_events(rule, past.now, end))
    return (RuleStep(event.at, Phase.EVENT, n, rule, event) for n, event in events)


def _timers(rule: Rule, past: Past, start: datetime, end: datetime) -> Iterator[RuleStep]:
    trigger = TIMED[rule.trigger]
    schedule = trigger.schedule(rule.trigger_params)
    history = trigger.history(schedule.field, rule.company_id)
    kind = model_of(schedule.field)._meta.model_name
    if not rule.step_key:  # only what has begun a job or a run must still hold later
        past.watched = trigger, history
    firings = sorted(
        (at, pk, value)
        for pk, readings in history.items()
        for value, at in schedule.firings(readings, start, end, rule.company.zone)
    )
    for number, (at, pk, value) in enumerate(firings):
        stub = notional(at, kind, pk, number)
        stub.data["timer"] = {"rule_id": rule.pk, "field": schedule.field, "stamp": stamp(value)}
        yield RuleStep(at, Phase.TIMER, number, rule, stub)


def _jobs_that_edited(chain: Sequence[Rule], start: datetime) -> set[int]:
    """What these rules really did to records is undone. What they would do takes its place."""
    company = chain[0].company
    ids = [rule.pk for rule in chain if rule.pk]
    rows = Rule.objects.of(company).filter(Q(pk__in=ids) | Q(workflow=chain[-1].workflow_id or 0))
    jobs = Job.across_companies.filter(rule__in=list(rows.values_list("pk", flat=True)))
    edits = Change.objects.of(company).filter(at__gt=start)
    if not any(map(activity_of, chain)):  # only counting would notice what they have created
        edits = edits.filter(kind=Change.Kind.UPDATED)
    return set(jobs.filter(pk__in=edits.values("job_id")).values_list("pk", flat=True))
