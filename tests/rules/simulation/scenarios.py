"""Random rules, deals and edits for hypothesis, and the real engine to play them on."""

from datetime import timedelta
from decimal import Decimal

from django.db.models import Min
from django.utils import timezone
from hypothesis import strategies as st

from firmspace.companies.configuration import configure
from firmspace.crm.models import Deal, Task
from firmspace.crm.services import contacts, deals, notes, tasks
from rules.engine.enqueue.timers import run_timers
from rules.engine.executors import outside
from rules.engine.executors.leased import Call
from rules.engine.queue.lanes import find_lanes
from rules.engine.results import calls
from rules.engine.sweep import sweep_local
from rules.models import Job, Rule, Timer
from tests.rules.simulation.histories import BIG, NO_REPLY


def one_of(*values):
    return st.sampled_from(values)


def some(**strategies):
    """One or two of these keys."""
    keys = st.lists(one_of(*strategies), min_size=1, max_size=2, unique=True)
    return keys.flatmap(lambda chosen: st.fixed_dictionaries({k: strategies[k] for k in chosen}))


INDEX = st.integers(0, 4)
STAGES = one_of("offer", "lead", "offer", "won")
TRIGGERS = (*["deal.stage_entered", "rule.succeeded"] * 2, "deal.idle", "date.reached")
COUNTING = [
    {"field": "deal.open_tasks", "op": "between", "value": [0, 1]},
    {"field": "deal.days_in_stage", "op": "not_in", "value": [2, 3]},
    {"field": "deal.days_untouched", "op": "lt", "value": 3},
    {"field": "customer.open_deals", "op": "lte", "value": 2},
    {"field": "customer.won_total", "op": "lt", "value": 9000},
]
_RULE = {
    "trigger": one_of(*TRIGGERS * 2, "deal.created", "deal.won", "task.completed", "rule.failed"),
    "days": st.integers(1, 6),
    "include_past": one_of(False, False, True),
    "stage": one_of(None, "offer", None, "offer", None, "offer", "won"),
    "delay": one_of("1d", "now", "5h", "3d", "4wh", "2wd"),
    "working_hours": st.booleans(),
    "frequency": one_of("every_time", "every_time", "every_time", "once", "once_in_days"),
    "conditions": one_of(*[[]] * 5, [BIG], [NO_REPLY], *([each] for each in COUNTING)),
    "action": one_of(
        *["send_email", "create_task"] * 3,
        *("move_stage", "assign_owner", "set_fields", "upsert_contact", "complete_tasks"),
        "create_deal",
    ),
    "mode": one_of(*["live"] * 9, "paused", "shadow", "review"),
}
_DEAL = {
    "stage": STAGES,
    "amount": one_of(*map(Decimal, (9000, 9000, 100))),
    "closes_in": st.integers(-2, 9) | st.none(),
    "customer": one_of(0, 0, 1, None),
}
RULES, DEALS = st.fixed_dictionaries(_RULE), st.fixed_dictionaries(_DEAL)
_EDITABLE = {name: _RULE[name] for name in _RULE.keys() - {"trigger"}}
EDITS = st.one_of(
    st.fixed_dictionaries({"working_hours": st.just(True), "days": _RULE["days"]}),
    some(**dict(sorted(_EDITABLE.items()))),
)
ACTS = st.one_of(
    st.tuples(st.just("move"), INDEX, st.lists(STAGES, min_size=1, max_size=2)),
    st.tuples(st.just("move"), INDEX, st.just(["lead", "offer"])),
    st.tuples(st.just("add_deal"), DEALS),
    st.tuples(st.just("edit_deal"), INDEX, some(**_DEAL)),
    st.tuples(one_of("note", "reply", "tick", "tick"), INDEX),
    st.tuples(st.just("edit_rule"), INDEX, EDITS),
)
HISTORIES = st.lists(st.tuples(one_of(1, 7, 20, 30, 55), ACTS), min_size=3, max_size=7)


class Scenario:
    def __init__(self, firm, clock, cap):
        self.firm, self.clock, self.company = firm, clock, firm.company
        self.people = [firm.member("north").pk, firm.member("south").pk]
        self.customers = [firm.contact(name, email=f"{name}@example.org") for name in "ab"]
        self.specs, self.edited = {}, set()  # by rule id
        configure(firm.actor, hourly_mails_per_rule=cap, daily_mails_per_recipient=cap)
        self.company.refresh_from_db()

    def any(self, model, index):
        rows = list(self.firm.all(model))
        return rows[index % len(rows)]

    # Rules

    def rule_values(self, spec):
        timed = {"include_past": spec["include_past"]}
        trigger_params = {
            "deal.idle": timed | {"days": spec["days"]},
            "date.reached": timed | {"field": "deal.close_date", "offset_days": spec["days"] - 4},
            "rule.succeeded": {"rule_id": spec["leader"]},
            "rule.failed": {"rule_id": spec["leader"]},
        }
        params = {
            "move_stage": {"stage_id": (self.firm.won if spec["days"] % 2 else self.firm.offer).pk},
            "send_email": {"cc": "owner", "bcc": "b@example.org"} if spec["days"] > 4 else {},
            "assign_owner": {"user_ids": self.people},
            "set_fields": {"values": {"deal.amount": 9000 if spec["days"] % 2 else 100}},
            "create_deal": {"stage_id": self.firm.won.pk, "values": {"deal.amount": 9000}},
            "upsert_contact": {"values": {"customer.external_id": "{{ stage.name }}"}},
        }
        same = ("trigger", "delay", "working_hours", "frequency", "conditions", "action", "mode")
        return {name: spec[name] for name in same} | {
            "trigger_params": trigger_params.get(spec["trigger"], {}),
            "params": params.get(spec["action"], {}),
            "stage": spec["stage"] and getattr(self.firm, spec["stage"]),
            "frequency_days": 2,
            "message": "{{ deal.title }}, {{ stage.name }}, {{ owner.name }}"
            + "".join(f", {{{{ {c['field']} }}}}" for c in spec["conditions"] if c in COUNTING),
        }

    def add_rule(self, spec):
        """A step follows the rule that was added before it."""
        spec = spec | {"leader": max(self.specs, default=None)}
        if spec["trigger"].startswith("rule.") and not spec["leader"]:
            spec["trigger"] = "deal.stage_entered"
        rule = self.firm.rule(name=f"Rule {len(self.specs)}", **self.rule_values(spec))
        self.specs[rule.pk] = spec

    def edited_values(self, rule, edit):
        self.specs[rule.pk] |= edit
        self.edited.add(rule.pk)
        return self.rule_values(self.specs[rule.pk])

    def edit_rule(self, index, edit):
        rule = self.any(Rule, index)
        self.firm.edit(rule, **self.edited_values(rule, edit))

    # Records

    def deal_values(self, spec):
        days, customer = spec.get("closes_in"), spec.get("customer")
        values = {
            "stage": ("stage", getattr(self.firm, spec.get("stage", "lead"))),
            "amount": ("amount", spec.get("amount")),
            "closes_in": (
                "close_date",
                None if days is None else self.company.today() + timedelta(days),
            ),
            "customer": ("contact", None if customer is None else self.customers[customer]),
        }
        return dict(values[name] for name in spec)

    def add_deal(self, spec, actor=None):
        title = f"Deal {self.firm.all(Deal).count()}"
        return deals.create(actor or self.firm.actor, title=title, **self.deal_values(spec))

    def edit_deal(self, index, spec):
        deals.update(self.firm.actor, self.any(Deal, index), **self.deal_values(spec))

    def move(self, index, path):
        for stage in path:
            self.edit_deal(index, {"stage": stage})
            self.wait(minutes=1)

    def note(self, index):
        notes.create(self.firm.actor, deal=self.any(Deal, index), body="Called")

    def reply(self, index):
        contacts.update(self.firm.actor, self.customers[index % 2], last_replied_at=timezone.now())

    def tick(self, index):
        """Completes the deal's task, or reopens it and completes it again."""
        actor, values = self.firm.actor, {"title": "By hand", "deal": self.any(Deal, index)}
        task = self.firm.all(Task).filter(**values).first() or tasks.create(actor, **values)
        for done in (False, True):
            tasks.update(actor, task, done=done)

    # The engine

    def wait(self, **span):
        """Each job runs at the very time at which it is due."""
        end = timezone.now() + timedelta(**span)
        jobs = self.firm.all(Job).filter(status="queued").exclude(rule__mode="paused")
        while True:
            job = jobs.aggregate(at=Min("run_at"))["at"]
            timer = self.firm.all(Timer).aggregate(at=Min("due_at"))["at"]
            stop = min(job or end, timer or end, end)
            self.clock.set(max(stop, timezone.now()).isoformat())
            if stop not in (job, timer):
                return
            self.sweep()

    def sweep(self):
        """Without threads, so that the same scenario always comes to the same end."""
        run_timers(self.company)
        if sweep_local(self.company):
            return
        for lane in find_lanes(timezone.now(), self.company):
            for attempt, call in outside.prepare(outside.claim([(lane, 1)])):
                if isinstance(call, Call):
                    calls.success([outside.send(attempt, call).attempt])
