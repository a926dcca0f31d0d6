"""Plays the stored past to a rule, and to those that lead to it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from firmspace.events.models import Change
from rules.engine.decision.activity import activity_of
from rules.models import Job, Rule
from rules.simulation.loop import Phase, RuleStep, Simulated, Simulation
from rules.simulation.past.changes import change_steps
from rules.simulation.past.events import notional, stored_events
from rules.simulation.past.facts import Past
from rules.simulation.past.rounds import PastRounds
from rules.triggers import TIMED
from rules.triggers.changed import watched_by
from rules.triggers.schedule import stamp
from rules.triggers.timer import model_of
from rules.triggers.timetable.trigger import timetable_of


def replay(chain: Sequence[Rule], start: datetime, end: datetime) -> Iterator[Simulated]:
    """What becomes of the events and jobs of the chain's last rule."""
    first, undone = chain[0], _jobs_that_edited(chain, start)
    past = (PastRounds if timetable_of(first) else Past)(first.company, chain, start, undone)
    if isinstance(past, PastRounds):
        steps = past.steps(end)
    elif first.trigger in TIMED:
        steps = _timers(first, past, start, end)
    elif watched := watched_by(first):
        steps = change_steps(first, watched, start, end, undone)
    else:
        events = enumerate(stored_events(first, start, end))
        steps = (RuleStep(event.at, Phase.EVENT, n, first, event) for n, event in events)
    followers = {leader.pk: [follower] for leader, follower in pairwise(chain)}
    results = Simulation(past, until=end, followers=followers).run(steps)
    return (result for result in results if result.situation.rule is chain[-1])


def _timers(rule: Rule, past: Past, start: datetime, end: datetime) -> Iterator[RuleStep]:
    trigger = TIMED[rule.trigger]
    schedule = trigger.schedule(rule.trigger_params)
    history = trigger.history(schedule.field, rule.company_id)
    past.watched, kind = (trigger, history), model_of(schedule.field)._meta.model_name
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
    jobs = Job.across_companies.filter(rule__in=[rule.pk for rule in chain if rule.pk])
    edits = Change.objects.of(company).filter(at__gt=start)
    if not any(map(activity_of, chain)):  # only counting would notice what they have created
        edits = edits.filter(kind=Change.Kind.UPDATED)
    return set(jobs.filter(pk__in=edits.values("job_id")).values_list("pk", flat=True))
