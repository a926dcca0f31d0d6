"""Random workflows in a random history: the engine does what the simulations say."""

from collections import Counter
from datetime import timedelta
from itertools import count

import pytest
from django.utils import timezone

from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import contacts, deals
from rules.models import Job, Run
from rules.simulation import loop
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from rules.simulation.workflows.paths import paths_ahead
from rules.workflows.tree import walk
from tests.rules.simulation.histories import BIG, NO_REPLY, History
from tests.rules.workflows.building import branch, move, reply, task, wait, workflow

FATES = {"succeeded": "act", "skipped": "skip", "failed": "fail"}
TEXT = "{{ deal.title }} in {{ stage.name }}, {{ customer.name }}, {{ deal.amount }}"
HUGE = {"field": "deal.amount", "op": "gt", "value": "50000"}


class Month(History):
    def __init__(self, firm, clock, seed):
        super().__init__(firm, clock, seed)
        for contact in firm.all(Contact):
            contacts.update(firm.actor, contact, email=f"c{contact.pk}@customer.example")

    def reply(self, deal=None):
        if deal := deal or self.any(Deal, contact__isnull=False):
            contacts.update(self.firm.actor, deal.contact, last_replied_at=timezone.now())
            reply(self.firm, deal, f"Re: {self.random.randrange(100)}")

    def delete(self):
        """Seldom, so that runs get far."""
        self.random.choice([super().delete, self.reply, self.reply])()


class Trees:
    """No two delays are alike: of jobs due in the same instant, the order is not a fact."""

    def __init__(self, firm, random, *, creating):
        self.firm, self.random, self.creating = firm, random, creating
        self.keys, self.minutes = (f"s{n}" for n in count()), count(61, 97)

    def workflow(self):
        firm, pick = self.firm, self.random.choice
        idle = {"trigger": "deal.idle", "trigger_params": {"days": 1}}
        start = pick([{}, {}, {"stage": None}, {"frequency": "once"}, idle])
        limits = {"working_hours": pick([False, False, True]), "exit_when": pick([[], [HUGE]])}
        return workflow(firm, *self.steps(0, 4), **start, **limits)

    def steps(self, depth, most=2):
        kinds = [self.action] + ([self.wait, self.wait, self.branch] if depth < 2 else [])
        return [
            self.random.choice(kinds)(depth) for _ in range(self.random.randint(most - 1, most))
        ]

    def delay(self):
        return self.random.choice(["now", f"{next(self.minutes)}m"])

    def action(self, depth):
        key, firm, pick = next(self.keys), self.firm, self.random.choice
        raised = {"values": {"deal.amount": "7000"}}
        steps = [
            task(key, TEXT),
            task(key, TEXT, conditions=[pick([BIG, NO_REPLY])]),
            move(key, firm.negotiation),
            {"key": key, "action": "set_fields", "params": raised},
            {"key": key, "action": "add_note", "message": TEXT, "params": {"on": "contact"}}
            | {"on_failure": pick([[], [task(next(self.keys), TEXT)]])},
        ]
        if self.creating:
            params = {"stage_id": firm.lead.pk}
            steps.append({"key": key, "action": "create_deal", "message": "Next", "params": params})
        return pick(steps) | {"delay": self.delay()}

    def wait(self, depth):
        awaited = self.random.choice(
            [
                {"trigger": "message.received"},
                {"trigger": "task.completed"},
                {"trigger": "deal.won"},
                {"trigger": "deal.changed", "trigger_params": {"field": "deal.amount"}},
                {
                    "trigger": "deal.changed",
                    "trigger_params": {"field": "deal.title"},
                    "conditions": [BIG],
                },
            ]
        )
        branches = {"then": self.steps(depth + 1), "otherwise": self.steps(depth + 1)}
        timeout = f"{1500 + next(self.minutes)}m"
        return wait(next(self.keys), timeout=timeout, **branches, **awaited)

    def branch(self, depth):
        branches = self.steps(depth + 1), self.steps(depth + 1)
        return branch(next(self.keys), [BIG], *branches, delay=self.delay())


def played(firm, clock, seed, days, *, creating):
    history = Month(firm, clock, seed)
    for deal in firm.all(Deal):  # a new time rule catches up on these, and its backtest need not
        deals.delete(firm.actor, deal)
    flow = Trees(firm, history.random, creating=creating).workflow()
    clock.advance(days=2)  # so that a backtest can leave out what came before it
    for number in range(3):
        history.new_deal()
        firm.move(firm.all(Deal).last(), firm.offer)
        history.run_until(timezone.now() + timedelta(minutes=7 + number))
    history.play(days)
    return history, flow


def after_the_verb(sentence):
    """A plan and a report differ in their verb. A wait's have nothing in common."""
    is_wait = sentence.startswith(("Waited", "Stop waiting"))
    return "" if is_wait else sentence.replace("would be", "was").partition(" ")[2]


def foreseen(entries):
    return sorted(
        (
            e.at,
            e.job.rule.step_key,
            e.prediction.verdict,
            e.prediction.code,
            after_the_verb(e.prediction.message),
        )
        for e in entries
        if e.job.run_id
    )


def done(jobs):
    return sorted(
        (job.ended_at, job.rule.step_key, FATES[job.status], job.code, after_the_verb(said.message))
        for job in jobs.exclude(run=None).select_related("rule").prefetch_related("tries")
        for said in job.tries.all()
    )


def really_at(firm, key):
    counts = Counter()
    for job in firm.all(Job).filter(rule__step_key=key).select_related("run"):
        run = job.run
        is_stop = run.status == "stopped" and run.step_id == job.rule_id
        names = {"succeeded": "passed", "queued": "waiting"}
        counts["stopped" if is_stop else names.get(job.status, job.status)] += 1
        if branch := run.outputs.get(key, {}).get("branch"):
            counts[branch] += 1
    return counts


@pytest.mark.parametrize(("seed", "batch"), [(102, 1), (108, 3), (110, loop.BATCH)])
def test_the_backtest_counts_what_the_engine_did(firm, clock, monkeypatch, seed, batch):
    monkeypatch.setattr(loop, "BATCH", batch)
    _history, flow = played(firm, clock, seed, 6, creating=False)

    runs = backtest(flow, 7).runs

    assert runs.begun and runs.by_status == Counter(firm.all(Run).values_list("status", flat=True))
    for placed in walk(flow.steps):
        step, names = runs.by_key[placed.key], ("passed", "skipped", "failed", "stopped", "waiting")
        told = Counter({name: getattr(step, name) for name in names})
        told.update({name: step.taken[name] for name in ("then", "else")})
        assert told == really_at(firm, placed.key), placed.step


@pytest.mark.parametrize("seed", (12, 13, 15))
def test_if_nobody_does_anything_the_engine_follows_the_forecast(firm, clock, seed):
    history, _flow = played(firm, clock, seed, 0.5, creating=True)
    ended = list(firm.all(Job).exclude(status="queued").values_list("pk", flat=True))
    ahead, paths = Forecast(firm.company, 30)[:1000], paths_ahead(firm.company, firm.all(Run))

    history.run_until(timezone.now() + timedelta(days=30))

    assert ahead and foreseen(ahead) == done(firm.all(Job).exclude(pk__in=ended))
    for run in firm.all(Run).filter(pk__in=paths):
        assert (paths[run.pk].status, paths[run.pk].code) == (run.status, run.code)


@pytest.mark.parametrize("seed", range(21, 24))
def test_a_deal_takes_the_path_that_was_tried_on_it(firm, clock, seed):
    history = Month(firm, clock, seed)
    flow = workflow(firm, *Trees(firm, history.random, creating=True).steps(0, 4))
    deal = firm.deal("Last", contact=firm.all(Contact).first(), amount=6000)
    replies = {
        p.key for p in walk(flow.steps) if "message.received" in p.step.get("wait_for", {}).values()
    }

    path = dry_run(flow, deal, replies).path

    firm.move(deal, firm.offer)
    for entry in path.steps:
        history.run_until(entry.at)
        if entry.job.rule.step_key in replies:
            history.reply(deal)
    assert foreseen(path.steps) == done(firm.all(Job))
    assert firm.all(Run).get().status == path.status
