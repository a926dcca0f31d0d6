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

from firmspace.crm.models import Contact, Deal, Task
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
        "does": st.sampled_from(
            [*["task"] * 4, "offer", "lead", "set", "fill", "upsert", "renew", "complete"]
        ),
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
        self.marks, self.contacts, self.renewals = {}, {}, []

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
        self.act(rule["does"], job.deal, rule["text"])
        return "succeeded", "ok", ""

    def act(self, does, deal, text):
        match does:
            case "offer" | "lead":
                self.stages[deal] = does
            case "task":
                self.tasks.append((deal, f"{text} {deal}", False))
            case "complete":
                self.tasks = [(on, title, done or on == deal) for on, title, done in self.tasks]
            case "set":
                self.marks[deal] = text
            case "fill":
                self.marks.setdefault(deal, text)
            case "upsert":
                self.contacts[text] = deal
            case "renew":
                self.renewals.append((f"{text} {deal}", text))

    def delete(self, deal):
        del self.stages[deal]
        self.marks.pop(deal, None)
        self.tasks = [task for task in self.tasks if task[0] != deal]


def one_of(things, index):
    return list(things)[index % len(things)]


has_deals = precondition(lambda self: self.deals)


class WorkingDay(RuleBasedStateMachine):
    def __init__(self, firm, clock):
        super().__init__()
        self.firm, self.clock, self.model = firm, clock, Model()
        self.rules, self.deals, self.numbers = {}, {}, count()

    def values(self, stage, delay, text, does):
        mark = {"values": {"deal.custom.mark": text}}
        person = {"customer.external_id": text, "customer.name": "{{ deal.title }}"}
        action, params = {
            "offer": ("move_stage", {"stage_id": self.firm.offer.pk}),
            "lead": ("move_stage", {"stage_id": self.firm.lead.pk}),
            "task": ("create_task", {}),
            "complete": ("complete_tasks", {}),
            "set": ("set_fields", mark),
            "fill": ("set_fields", mark | {"only_if_empty": True}),
            "upsert": ("upsert_contact", {"values": person, "overwrite": True}),
            "renew": ("create_deal", mark | {"stage_id": self.firm.won.pk}),
        }[does]
        return {
            "stage": stage and getattr(self.firm, stage),
            "delay": delay,
            "message": text + " {{ deal.title }}",
            "action": action,
            "params": params,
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
        assert list(firm.all(Task).values_list("deal__title", "title", "done")) == model.tasks
        assert dict(firm.all(Contact).values_list("external_id", "name")) == model.contacts
        assert firm.all(Contact).count() == len(model.contacts)
        renewals, own = (
            firm.all(Deal).filter(stage=firm.won),
            firm.all(Deal).exclude(stage=firm.won),
        )
        assert [(deal.title, deal.custom["mark"]) for deal in renewals] == model.renewals
        assert {deal.title: deal.custom["mark"] for deal in own if deal.custom} == model.marks
        stages = own.values_list("title", "stage__name")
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
