"""Variations of the draining workload, all with the same number of jobs."""

from datetime import timedelta
from itertools import cycle

from django.utils import timezone

from benchmarks.workload import Workload
from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Note, Notification
from firmspace.crm.services import custom_fields
from firmspace.events.models import Event
from firmspace.events.rows import insert_rows
from firmspace.outbound.models import Dependency
from firmspace.webhooks.services import endpoints
from rules.authoring.service import rules
from rules.models import Job, Mode, Rule

STUCK_JOBS = 50_000


class Twenty(Workload):
    companies = 20

    def __init__(self, jobs):
        deals_each = jobs // (self.companies * self.rule_count)
        super().__init__("firm", companies=self.companies, deals_each=deals_each)


class Alone(Twenty):
    companies = 1


class BesideStuckJobs(Alone):
    """The company also has many older jobs that are due, and cannot start."""

    columns = {}

    def __init__(self, jobs):
        super().__init__(jobs)
        company = Company.objects.get(pk=self.company_ids[0])
        rule, due = self.stuck_rule(Actor(company)), timezone.now() - timedelta(hours=1)
        events = [
            Event.new(company_id=company.pk, at=due, type=rule.trigger) for _ in range(STUCK_JOBS)
        ]
        insert_rows(events)
        shared = {"company_id": company.pk, "rule_id": rule.pk, "due_at": due, "run_at": due}
        insert_rows([Job.new(event_id=event.pk, **shared, **self.columns) for event in events])

    def check(self):
        super().check()
        assert Job.across_companies.filter(status="queued", attempts=0).count() == STUCK_JOBS


class Paused(BesideStuckJobs):
    def stuck_rule(self, actor):
        return _another_rule(actor, action="create_task", mode=Mode.PAUSED)


class Down(BesideStuckJobs):
    def stuck_rule(self, actor):
        endpoint = endpoints.create(actor, url="https://never-called.example/")
        outage = {"state": Dependency.State.DOWN, "probe_at": timezone.now() + timedelta(days=1)}
        Dependency.objects.of(actor.company).update(**outage)
        return _another_rule(actor, action="webhook", params={"endpoint_id": endpoint.pk})


class AwaitingALook(BesideStuckJobs):
    columns = {"awaits_look": True}

    def stuck_rule(self, actor):
        return Rule.objects.of(actor.company).filter(action="create_task").earliest("pk")


class OneRule(Alone):
    rule_count = 1


class MixedRules(Alone):
    """Of every five rules, two create a task, one a note, one notifies and one sets a field."""

    rule_count = 20
    conditions = [
        {"field": "deal.amount", "op": "gte", "value": "100"},
        {
            "any": [
                {"field": "owner.name", "op": "eq", "value": "Nobody"},
                {"field": "deal.title", "op": "contains", "value": "Deal"},
            ]
        },
    ]

    def prepare(self, actor):
        for number in range(self.rule_count // 5):
            custom_fields.create(actor, name=f"step_{number}")

    def rules_for(self, messages):
        actions = cycle(["create_task", "add_note", "create_task", "notify", "set_fields"])
        drafts = []
        for number, (message, action) in enumerate(zip(messages, actions, strict=False)):
            text = f"{{% if deal.amount >= 100 %}}{message}{{% else %}}A small deal{{% endif %}}"
            as_field = {"params": {"values": {f"deal.custom.step_{number // 5}": text}}}
            what = as_field if action == "set_fields" else {"message": text}
            drafts.append({"delay": "1d", "action": action, "conditions": self.conditions, **what})
        return drafts

    def effects(self):
        deals = list(Deal.across_companies.all())
        linked = {deal.get_absolute_url(): deal.pk for deal in deals}
        return [
            *super().effects(),
            *Note.across_companies.values_list("deal", "body"),
            *((linked[row.link], row.body) for row in Notification.across_companies.all()),
            *((deal.pk, text) for deal in deals for text in deal.custom.values()),
        ]


def _another_rule(actor, **values):
    return rules.create(actor, name="Stuck", trigger="deal.won", message="Stuck", **values)


# By name: the workload, the case that it is compared with, and the least share of that one's rate.
CASES = {
    "twenty companies": (Twenty, None, None),
    "one company": (Alone, "twenty companies", 0.8),
    "beside a paused rule": (Paused, "one company", 1 / 1.2),
    "beside an endpoint that is down": (Down, "one company", 1 / 1.2),
    "beside jobs that await a look": (AwaitingALook, "one company", 1 / 1.2),
    "one rule": (OneRule, None, None),
    "twenty mixed rules": (MixedRules, "one rule", 0.8),
}
