"""A random month in a company, with rules of every kind running on the real engine."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from django.db.models import Min
from django.utils import timezone

from firmspace.crm.models import Contact, Deal, Task
from firmspace.crm.services import constants, contacts, deals, notes, tasks
from rules.engine.sweep import drain
from rules.models import Job, Timer
from tests.rules.timers.samples import date_rule, follower, idle_rule

BIG = {"field": "deal.amount", "op": "gt", "value": "5000"}
NO_REPLY = {"field": "customer.not_replied", "op": "eq", "value": True}


def make_rules(firm):
    """No two delays are alike: of jobs due in the same instant, the order is not a fact."""
    people = [firm.member("north").pk, firm.member("south").pk]
    first = firm.rule(delay="1d", conditions=[BIG], working_hours=True)
    to_offer = {"action": "move_stage", "params": {"stage_id": firm.offer.pk}}
    mover = firm.rule(stage=firm.negotiation, delay="437m", **to_offer)
    note = firm.rule(stage=None, delay="5h", action="add_note", params={"on": "contact"})
    return [
        first,
        mover,
        note,
        firm.rule(delay="3d", message="{{ deal.title }} {{ constants.tone }}"),
        firm.rule(stage=None, delay="2h", frequency="once_in_days", frequency_days=4),
        firm.rule(stage=None, delay="now", frequency="once", rollout=60),
        firm.rule(trigger="deal.won", delay="2d", action="notify"),
        firm.rule(trigger="task.completed", delay="26h"),
        firm.rule(
            trigger="deal.created", delay="11m", action="assign_owner", params={"user_ids": people}
        ),
        follower(firm, first, delay="4d", conditions=[NO_REPLY]),
        follower(firm, mover, delay="9h", stage=firm.offer),
        follower(firm, note, "rule.failed"),
        date_rule(firm, delay="20h"),
        date_rule(firm, "task.due_date", 0),
        idle_rule(firm, {"days": 2}, delay="30h", conditions=[BIG]),
    ]


class History:
    def __init__(self, firm, clock, seed):
        self.firm, self.clock, self.random = firm, clock, Random(seed)
        self.tone = constants.create(firm.actor, name="tone", value="polite")
        for number in range(3):
            firm.contact(f"Customer {number}")
            self.new_deal()
        clock.advance(hours=1)

    def play(self, days):
        end = timezone.now() + timedelta(days=days)
        acts = [self.move] * 6 + [self.new_deal, self.edit, self.edit, self.add_task, self.tick]
        acts += [self.tick, self.note, self.reply, self.reword, self.delete]
        while (at := timezone.now() + timedelta(seconds=self.random.randint(60, 45_000))) < end:
            self.run_until(at)
            self.random.choice(acts if self.firm.all(Deal).exists() else [self.new_deal])()
        self.run_until(end)

    def run_until(self, end):
        """Each job runs at the very time at which it is due."""
        while True:
            job = self.firm.all(Job).filter(status="queued").aggregate(at=Min("run_at"))["at"]
            timer = self.firm.all(Timer).aggregate(at=Min("due_at"))["at"]
            stop = min(job or end, timer or end, end)
            self.clock.set(max(stop, timezone.now()).isoformat())
            if stop == end and end not in (job, timer):
                return
            drain()

    def any(self, model, **filters):
        return self.random.choice([*self.firm.all(model).filter(**filters)] or [None])

    def day(self):
        return self.firm.company.today() + timedelta(self.random.randint(-1, 6))

    def values(self):
        return {
            "title": f"Deal {self.random.randrange(10**6)}",
            "amount": self.random.choice([None, *map(Decimal, (900, 6000, 80_000))]),
            "close_date": self.random.choice([None, self.day(), self.day()]),
            "contact": self.random.choice([None, self.any(Contact), self.any(Contact)]),
        }

    def new_deal(self):
        self.firm.deal(**self.values())

    def move(self):
        firm = self.firm
        stages = [firm.lead, *[firm.offer] * 3, firm.negotiation, firm.won]
        firm.move(self.any(Deal), self.random.choice(stages))

    def edit(self):
        changed = self.random.sample(sorted(self.values().items()), 2)
        deals.update(self.firm.actor, self.any(Deal), **dict(changed))

    def add_task(self):
        tasks.create(self.firm.actor, title="By hand", deal=self.any(Deal), due_date=self.day())

    def tick(self):
        if task := self.any(Task, title="By hand"):
            tasks.update(self.firm.actor, task, done=not task.done)

    def note(self):
        notes.create(self.firm.actor, deal=self.any(Deal), body="Called")

    def reply(self):
        contacts.update(self.firm.actor, self.any(Contact), last_replied_at=timezone.now())

    def reword(self):
        constants.update(self.firm.actor, self.tone, value=f"tone {self.random.random()}")

    def delete(self):
        deals.delete(self.firm.actor, self.any(Deal))
