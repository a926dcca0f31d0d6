"""What the manual promises of one workflow on the stage Offer. It shares no code with the engine.

Time is in seconds. A step is a `Step`, and stays the same object however it is edited.
"""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Step:
    key: str
    kind: str  # task, move, call, if or wait
    born: int
    delay: int = 0  # of a wait, its timeout
    text: str = ""
    least: int | None = None  # its condition: the deal's amount is at least this
    awaits: str = ""  # a reply, or the stage that the deal is to enter
    branches: dict = field(default_factory=dict)  # lists of steps: then, else, on_failure


@dataclass(eq=False)
class Deal:
    pk: int
    title: str
    amount: int
    stage: str | None = "lead"  # None once it is deleted
    entered_at: int | None = None  # the last time that it set the workflow off
    events: list = field(default_factory=list)  # (time, a reply or a stage)
    tasks: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    runs: list = field(default_factory=list)


@dataclass(eq=False)
class Run:
    deal: Deal
    began: int
    listens_since: int
    ahead: list  # of (step, its branches as they were at the start)
    status: str = "running"
    visits: list = field(default_factory=list)  # [key, the job's status]
    due: int = 0
    called_at: int = 0
    title: str = ""  # as it was when the step was queued
    led_to: str = "offer"
    has_failed: bool = False

    @property
    def is_open(self):
        return self.status in ("running", "blocked")

    @property
    def step(self):
        return self.ahead[0][0]


def pinned(steps):
    return [(s, {name: pinned(inner) for name, inner in s.branches.items()}) for s in steps]


def all_of(steps):
    for step in steps:
        yield step
        for inner in step.branches.values():
            yield from all_of(inner)


class Model:
    def __init__(self, steps):
        self.now, self.mode, self.steps, self.exits_at = 0, "live", steps, None
        self.deals, self.starting = [], []

    def open_runs(self):
        return [run for deal in self.deals for run in deal.runs if run.is_open]

    def exists(self, step):
        return step in all_of(self.steps)

    # What people do

    def move(self, deal, stage):
        if deal.stage != stage:
            deal.stage = stage
            self.hear(deal, stage)
            if stage == "offer" and self.mode != "off":
                deal.entered_at = self.now
                self.starting.append((deal, self.now))

    def hear(self, deal, what):
        deal.events.append((self.now, what))

    def switch(self, mode):
        self.mode = mode
        if mode == "off":
            self.starting = []
            for run in self.open_runs():
                self.stop(run)

    def stop(self, run):
        run.status = "stopped"
        if run.visits[-1][1] == "queued":
            run.visits[-1][1] = "cancelled"

    def settle_by_hand(self, run, how):
        if how == "retry":
            run.status, run.visits[-1][1], run.due = "running", "queued", self.now
        elif how == "mark_done":
            run.listens_since = max(run.listens_since, run.called_at)
            self.leave(run, "succeeded")
        else:
            run.status, run.visits[-1][1] = "stopped", "cancelled"

    # What the engine does

    def catch_up(self, calls_end_as=None):
        """Calls are made only if a worker comes, and says how they end."""
        while self.starting and self.mode == "live":
            self.start(*self.starting.pop(0))
        for run in self.open_runs():
            while run.status == "running" and self.visit(run, calls_end_as):
                pass

    def start(self, deal, at):
        if deal.stage == "offer" and deal.entered_at == at:
            for older in deal.runs:
                if older.is_open:
                    self.stop(older)
            deal.runs.append(run := Run(deal, at, at, pinned(self.steps)))
            self.queue(run, at)

    def queue(self, run, since):
        while run.ahead and not self.exists(run.step):
            del run.ahead[0]
        if run.ahead:
            run.status, run.due, run.title = "running", since + run.step.delay, run.deal.title
            run.visits.append([run.step.key, "queued"])
        else:
            run.status = "failed" if run.has_failed else "finished"

    def leave(self, run, status, branch=None):
        run.visits[-1][1] = status
        (_step, branches), *rest = run.ahead
        run.ahead = [*branches.get(branch, ()), *rest]
        self.queue(run, self.now)

    def visit(self, run, calls_end_as):
        """Whether anything has happened."""
        step, heard = run.step, self.heard(run)
        if not self.exists(step):
            self.leave(run, "cancelled")
            return True
        is_due = heard or run.due <= self.now
        if self.mode != "live" or not is_due or (step.kind == "call" and not calls_end_as):
            return False
        if heard:
            run.listens_since = heard + 1
            run.led_to = run.led_to if step.awaits == "reply" else step.awaits
        holds = step.least is None or run.deal.amount >= step.least
        if self.is_outdated(run):
            run.status, run.visits[-1][1] = "stopped", "skipped"
        elif step.kind in ("if", "wait"):
            is_so = heard if step.kind == "wait" else holds
            self.leave(run, "succeeded", "then" if is_so else "else")
        elif holds:
            self.act(run, calls_end_as)
        else:
            self.leave(run, "skipped")
        return True

    def heard(self, run):
        since = max(run.listens_since, run.step.born)
        events = (at for at, what in run.deal.events if what == run.step.awaits and at >= since)
        return next(events, None)

    def is_outdated(self, run):
        deal = run.deal
        has_exited = self.exits_at is not None and deal.amount >= self.exits_at
        return has_exited or deal.stage not in ("offer", run.led_to) or deal.entered_at != run.began

    def act(self, run, calls_end_as):
        step, deal, status = run.step, run.deal, "succeeded"
        if step.kind == "move":
            deal.stage = run.led_to = "negotiation"
        else:
            (deal.tasks if step.kind == "task" else deal.calls).append(f"{step.text} {run.title}")
            status = calls_end_as if step.kind == "call" else status
        rescue = run.ahead[0][1].get("on_failure", [])
        if status == "succeeded":
            run.listens_since = max(run.listens_since, self.now)  # an event ends only one wait
            self.leave(run, status)
        elif status == "failed" and any(self.exists(step) for step, _ in rescue):
            run.visits[-1][1], run.ahead, run.has_failed = status, list(rescue), True
            self.queue(run, self.now)
        else:
            run.status, run.visits[-1][1], run.called_at = "blocked", status, self.now
