"""Random working days, played on the engine and on a model of its promises that shares no code."""

from dataclasses import dataclass
from itertools import count

from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from rules.engine.sweep import sweep
from tests.firm import Firm

HOURS = {"now": 0, "1h": 1, "3h": 3}
STAGES = st.sampled_from(["offer", "lead"])
ANY_OF_THEM = st.integers(0, 5)
DEFINITIONS = st.fixed_dictionaries(
    {
        "stage": st.sampled_from(["offer", "lead", None]),
        "delay": st.sampled_from(["1h", "3h", "now"]),
        "text": st.sampled_from("ABC"),
        "moves_to": st.sampled_from([None, None, None, "offer", "lead"]),
    }
)


@dataclass(eq=False)
class Promise:
    rule: int
    deal: str
    due: int
    status: str = "queued"


class Model:
    def __init__(self):
        self.hour, self.rules, self.stages = 0, {}, {}
        self.jobs, self.tasks, self.journal = [], [], []

    def enter(self, deal, stage):
        if self.stages.get(deal) == stage:
            return
        self.stages[deal] = stage
        new = [
            Promise(key, deal, self.hour + HOURS[rule["delay"]])
            for key, rule in self.rules.items()
            if rule["mode"] != "off" and rule["stage"] in (None, stage)
        ]
        self.jobs += new
        self.run(new)

    def switch(self, key, mode):
        self.rules[key]["mode"] = mode
        for job in self.jobs:
            if mode == "off" and job.rule == key and job.status == "queued":
                job.status = "cancelled"

    def run(self, jobs):
        due = [job for job in jobs if job.status == "queued" and job.due <= self.hour]
        live = [job for job in due if self.rules[job.rule]["mode"] == "live"]
        for job in sorted(live, key=lambda job: job.due)[:25]:
            job.status, *line = self.outcome(job, self.rules[job.rule])
            self.journal.append(tuple(line))

    def outcome(self, job, rule):
        if job.deal not in self.stages:
            ending = ("skipped", "skipped") if rule["stage"] else ("failed", "error")
            return *ending, "record_deleted"
        newest = [j for j in self.jobs if (j.rule, j.deal) == (job.rule, job.deal)][-1]
        if rule["stage"] and (self.stages[job.deal] != rule["stage"] or job is not newest):
            return "skipped", "skipped", "left_stage"
        if rule["moves_to"]:
            self.stages[job.deal] = rule["moves_to"]
        else:
            self.tasks.append((job.deal, f"{rule['text']} {job.deal}"))
        return "succeeded", "ok", ""

    def delete(self, deal):
        del self.stages[deal]
        self.tasks = [task for task in self.tasks if task[0] != deal]


def one_of(things, index):
    return list(things)[index % len(things)]


has_deals = precondition(lambda self: self.deals)


class WorkingDay(RuleBasedStateMachine):
    def __init__(self, firm, clock):
        super().__init__()
        self.firm, self.clock, self.model = firm, clock, Model()
        self.rules, self.deals, self.numbers = {}, {}, count()

    def values(self, stage, delay, text, moves_to):
        return {
            "stage": stage and getattr(self.firm, stage),
            "delay": delay,
            "message": text + " {{ deal.title }}",
            "action": "move_stage" if moves_to else "create_task",
            "params": {"stage_id": getattr(self.firm, moves_to).pk} if moves_to else {},
        }

    @initialize(definitions=st.lists(DEFINITIONS, min_size=2, max_size=4))
    def write_rules(self, definitions):
        for key, definition in enumerate(definitions):
            self.rules[key] = self.firm.rule(**self.values(**definition))
            self.model.rules[key] = definition | {"mode": "live"}
        self.create("offer")

    @rule(stage=STAGES)
    def create(self, stage):
        title = f"Deal {next(self.numbers)}"
        self.deals[title] = self.firm.deal(title, getattr(self.firm, stage))
        self.model.enter(title, stage)

    @has_deals
    @rule(index=ANY_OF_THEM, path=st.lists(STAGES, min_size=1, max_size=3))
    def move(self, index, path):
        title = one_of(self.deals, index)
        for stage in path:
            self.firm.move(self.deals[title], getattr(self.firm, stage))
            self.model.enter(title, stage)

    @has_deals
    @rule(index=ANY_OF_THEM)
    def delete(self, index):
        title = one_of(self.deals, index)
        deals.delete(self.firm.actor, self.deals.pop(title))
        self.model.delete(title)

    @rule(index=ANY_OF_THEM, definition=DEFINITIONS)
    def edit_rule(self, index, definition):
        key = one_of(self.rules, index)
        self.firm.edit(self.rules[key], **self.values(**definition))
        self.model.rules[key] |= definition

    @rule(index=ANY_OF_THEM, mode=st.sampled_from(["live", "paused", "off", "live"]))
    def switch(self, index, mode):
        key = one_of(self.rules, index)
        self.firm.edit(self.rules[key], mode=mode)
        self.model.switch(key, mode)

    @rule(hours=st.integers(1, 3))
    def advance(self, hours):
        self.clock.advance(hours=hours)
        self.model.hour += hours

    @rule(hours=st.sampled_from([1, 0, 3]))
    def sweep_after(self, hours):
        self.advance(hours)
        sweep(self.firm.company)
        self.model.run(self.model.jobs)

    @invariant()
    def engine_and_model_agree(self):
        firm, model = self.firm, self.model
        assert firm.jobs() == [job.status for job in model.jobs]
        assert firm.journal() == model.journal[-200:]
        assert firm.tasks() == [title for _, title in model.tasks]
        stages = firm.all(Deal).values_list("title", "stage__name")
        assert {title: stage.lower() for title, stage in stages} == model.stages


def test_the_engine_keeps_its_promises_whatever_people_do(transactional_db, clock):
    numbers = count()
    run_state_machine_as_test(
        lambda: WorkingDay(Firm(f"firm{next(numbers)}"), clock),
        settings=settings(
            max_examples=25,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],  # shrinking would replay hundreds of days
            suppress_health_check=list(HealthCheck),
        ),
    )
