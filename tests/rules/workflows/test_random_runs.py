"""Random trees, events, edits and crashes, played on the engine and on a model of its promises.

`SEEDS=300 pytest …` plays more of them.
"""

import os
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import count
from random import Random
from unittest.mock import patch

import pytest
from django.db import connection
from django.utils import timezone

from firmspace.crm.models import Deal, Task
from firmspace.crm.services import deals
from firmspace.outbound.errors import CallFailed, ErrorClass
from rules.engine import by_hand
from rules.engine.executors import external
from rules.engine.queue.due import due_jobs
from rules.engine.sweep import drain
from rules.models import Job, Run
from rules.workflows.stopping import stop_by_hand
from tests.rules.workflows import model
from tests.rules.workflows.building import at_least, reply, workflow

HOUR, TURNS = 3600, 50
AMOUNTS = (10, 20, 30)
KINDS = {"task": 4, "wait": 3, "call": 2, "if": 2, "move": 1}
BRANCHES = {"wait": ("then", "else"), "if": ("then", "else"), "call": ("on_failure",)}
FAILURES = {"failed": ErrorClass.PERMANENT, "unknown": ErrorClass.UNKNOWN}


class Killed(BaseException):
    """Nothing catches it, and no statement follows it."""


def killed_after(statements, work):
    """Whether the work's first transaction has committed all the same."""
    passed, commits, commit = count(), [], connection.commit

    def until_killed(execute, *arguments):
        if next(passed) >= statements:
            raise Killed
        return execute(*arguments)

    counting = patch.object(connection, "commit", lambda: commits.append(commit()))
    with suppress(Killed), counting, connection.execute_wrapper(until_killed):
        work()
    return bool(commits)


def way_of(status, visits):
    """A late step and the start of a newer run may come in either order. Both stop the run."""
    *before, (key, last) = visits
    has_given_way = status == "stopped" and last in ("skipped", "cancelled")
    return status, before, key, "did not act" if has_given_way else last


class Play:
    def __init__(self, firm, clock, seed):
        self.firm, self.clock, self.random = firm, clock, Random(seed)
        self.numbers, self.deals, self.calls = count(), {}, defaultdict(list)
        self.model = model.Model([])
        self.model.steps += self.new_steps(self.random.randint(3, 5))
        self.flow = workflow(firm, *self.written(self.model.steps))

    def new_steps(self, number, depth=0):
        return [self.new_step(depth) for _ in range(number)]

    def new_step(self, depth):
        [kind] = self.random.choices(list(KINDS), list(KINDS.values()))
        step = model.Step(f"s{next(self.numbers)}", kind, self.model.now)
        self.fill_in(step)
        if kind == "wait":
            step.awaits = self.random.choice(["reply", "reply", "negotiation"])
        for name in BRANCHES.get(kind, ()) if depth < 2 else ():
            step.branches[name] = self.new_steps(self.random.randint(0, 2 - depth), depth + 1)
        return step

    def fill_in(self, step):
        choose = self.random.choice
        step.delay = HOUR * choose([1, 3] if step.kind == "wait" else [0, 0, 1, 2])
        step.text = f"Text {next(self.numbers)}"
        if step.kind != "wait":
            step.least = choose(AMOUNTS if step.kind == "if" else [None, None, 20])

    def written(self, steps):
        return [
            {"key": step.key, **self.parts_of(step)}
            | {name: self.written(inner) for name, inner in step.branches.items()}
            for step in steps
        ]

    def parts_of(self, step):
        delay = f"{step.delay // HOUR}h" if step.delay else "now"
        conditions = at_least(step.least) if step.least else []
        there = {"stage_id": self.firm.negotiation.pk}
        acting = {"delay": delay, "conditions": conditions}
        worded = acting | {"message": step.text + " {{ deal.title }}"}
        entered, replied = (
            {"trigger": "deal.stage_entered"} | there,
            {"trigger": "message.received"},
        )
        return {
            "task": {"action": "create_task", **worded},
            "call": {"action": "external", "params": {"topic": "print"}, **worded},
            "move": {"action": "move_stage", "params": there, **acting},
            "if": {"if": conditions, "delay": delay},
            "wait": {"wait_for": replied if step.awaits == "reply" else entered, "timeout": delay},
        }[step.kind]

    def turn(self):
        """No two turns share a moment. Time may pass with no sweep, so that jobs are late."""
        seconds = 1 + HOUR * self.random.choice([0, 0, 0, 1, 2])
        self.clock.advance(seconds=seconds)
        self.model.now += seconds
        deeds = [self.enter] * 3 + [self.rewrite, self.switch, self.work, self.work]
        if self.deals:
            deeds += [self.move, self.change, self.reply, self.reply, self.reply]
        deeds += [self.switch] * 4 if self.model.mode != "live" else []
        deeds += [self.settle] * 4 if self.runs("blocked") else []
        deeds += [self.rarely] if self.runs("running") else []
        self.random.choice(deeds)()
        self.surely(partial(drain, self.firm.company))
        self.model.catch_up()

    def surely(self, work):
        """A third of all work is killed on its way. What has not committed is done again."""
        is_done = self.random.random() < 1 / 3 and killed_after(self.random.randrange(70), work)
        if not is_done or work.func is drain:
            work()

    def runs(self, status):
        return [run for run in self.model.open_runs() if run.status == status]

    def enter(self):
        title, amount = f"Deal {next(self.numbers)}", self.random.choice(AMOUNTS)
        contact = self.firm.contact(title, email="customer@example.org")
        row = self.firm.deal(title, contact=contact, amount=amount)
        self.model.deals.append(deal := model.Deal(row.pk, title, amount))
        self.deals[deal] = row
        self.move(deal, "offer")

    def any_deal(self):
        """Mostly one for which something is at stake."""
        busy = [run.deal for run in self.model.open_runs() if run.deal in self.deals]
        return self.random.choice([*self.deals, *busy * 4])

    def move(self, deal=None, stage=None):
        deal = deal or self.any_deal()
        stage = stage or self.random.choice(["lead", "negotiation", "negotiation"])
        self.surely(partial(self.firm.move, self.deals[deal], getattr(self.firm, stage)))
        self.model.move(deal, stage)

    def change(self):
        deal = self.any_deal()
        deal.title, deal.amount = f"Deal {next(self.numbers)}", self.random.choice(AMOUNTS)
        values = {"title": deal.title, "amount": deal.amount}
        self.surely(partial(deals.update, self.firm.actor, self.deals[deal], **values))

    def reply(self):
        deal = self.any_deal()
        self.surely(partial(reply, self.firm, self.deals[deal]))
        self.model.hear(deal, "reply")

    def rewrite(self):
        """Deletes a step, often one that a run is at; or adds one, moves one, or edits some."""
        steps = list(model.all_of(self.model.steps))
        lists = [self.model.steps, *(inner for step in steps for inner in step.branches.values())]
        how = self.random.choice(["delete", "delete", "add", "add", "shuffle", "edit", "exit"])
        if how == "delete" and len(self.model.steps) > 2:
            doomed = self.random.choice(steps + [run.step for run in self.model.open_runs()] * 3)
            for siblings in lists:
                siblings[:] = [step for step in siblings if step is not doomed]
        elif how == "add" and len(steps) < 40:
            self.random.choice([self.model.steps, *lists]).insert(0, self.new_step(depth=2))
        elif how == "shuffle":
            self.random.shuffle(self.model.steps)
        elif how == "exit":
            self.model.exits_at = None if self.model.exits_at else 30
        else:
            for step in steps:
                self.fill_in(step)
        exit_when = at_least(self.model.exits_at) if self.model.exits_at else []
        params = {"steps": self.written(self.model.steps), "exit_when": exit_when}
        self.surely(partial(self.firm.edit, self.flow, params=params))

    def switch(self):
        is_live = self.model.mode == "live"
        mode = self.random.choice(["paused", "paused", "off", "live"]) if is_live else "live"
        self.surely(partial(self.firm.edit, self.flow, mode=mode))
        self.model.switch(mode)

    def work(self):
        """A worker takes all calls, and those that follow from them."""
        company, status = self.firm.company, self.random.choice(["succeeded", *FAILURES])
        while drain(company) or due_jobs(timezone.now()).filter(company=company).exists():
            for attempt in external.claim(company, "print", "printer", timedelta(minutes=1), 50):
                self.calls[attempt.job.deal_id].append(attempt.proposal["text"])
                self.surely(partial(self.report, attempt.job_id, attempt.token, status))
        self.model.catch_up(calls_end_as=status)

    def report(self, job_id, token, status):
        attempt = external.attempt_with(self.firm.company, job_id, token)
        if status == "succeeded":
            external.complete(attempt)
        else:
            external.fail(attempt, CallFailed(FAILURES[status], "jam", "The printer has jammed."))

    def settle(self):
        run = self.random.choice(self.runs("blocked"))
        how = self.random.choice(["retry", "mark_done", "mark_done", "cancel"])
        job = self.stored(run).jobs.latest("pk")
        note = ["It is printed."] if how == "mark_done" else []
        self.surely(partial(getattr(by_hand, how), self.firm.actor, job, *note))
        self.model.settle_by_hand(run, how)

    def rarely(self):
        """A person stops a run, deletes its deal, or takes that out of the stage and back."""
        run, how = self.random.choice(self.runs("running")), self.random.randrange(4)
        if how == 0 or run.deal not in self.deals:
            self.surely(partial(stop_by_hand, self.firm.actor, self.stored(run)))
            self.model.stop(run)
        elif how == 1:
            self.surely(partial(deals.delete, self.firm.actor, self.deals.pop(run.deal)))
            run.deal.stage, run.deal.tasks = None, []
        else:
            self.move(run.deal, "lead")
            self.move(run.deal, "offer")

    def stored(self, run):
        return self.firm.all(Run).filter(deal_id=run.deal.pk)[run.deal.runs.index(run)]

    def compare(self):
        visits, runs, tasks = defaultdict(list), defaultdict(list), defaultdict(list)
        for run, *visit in self.firm.all(Job).values_list("run", "rule__step_key", "status"):
            visits[run].append(visit)
        for pk, deal, status in self.firm.all(Run).values_list("pk", "deal_id", "status"):
            runs[deal].append(way_of(status, visits[pk]))
        for deal, title in self.firm.all(Task).values_list("deal", "title"):
            tasks[deal].append(title)
        stages = dict(self.firm.all(Deal).values_list("pk", "stage__name"))
        for deal in self.model.deals:
            assert runs[deal.pk] == [way_of(run.status, run.visits) for run in deal.runs]
            assert (tasks[deal.pk], self.calls[deal.pk]) == (deal.tasks, deal.calls)
            assert stages.get(deal.pk) == (deal.stage and deal.stage.title())


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "5"))))
def test_runs_go_as_the_manual_says_whatever_happens(firm, clock, seed):
    play = Play(firm, clock, seed)
    for _ in range(TURNS):
        play.turn()
        play.compare()
    assert any(deal.runs for deal in play.model.deals)
