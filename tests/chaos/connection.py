"""One more company, beside another CRM. What it writes there is counted at the stand-in.

For some deals of the workload it makes a contact, and moves one of the CRM's deals, for which a
rule then creates a task. Some of those deals have been lost over there a moment before.
"""

import random
from collections import Counter, deque

from django.db import transaction

from firmspace.connectors.models import Link
from firmspace.connectors.services import crm_connections
from firmspace.crm.models import Deal, Stage, Task
from firmspace.runtime.crm_sync import sync_now
from rules.engine.results.retry import GAPS
from rules.models import Job
from tests.chaos.count import Case
from tests.firm import Firm
from tests.servers.crms import PipedriveServer
from tests.servers.scripted import DROP

MOVE, TASK, CONTACT = KINDS = ("move in the CRM", "task in the CRM", "contact in the CRM")
LOST_EVERY = 5
UNRULY_SHARE = 0.03  # of all calls, and again of the answers to writes


class UnrulyCrm(PipedriveServer):
    def __init__(self, authority, seed):
        super().__init__(authority)
        self.random, self.is_calm = random.Random(seed), True
        self.received = deque(maxlen=0)  # `calls` has all that is counted
        self.answers_to_lose = self.answers_lost = 0

    def next_step(self):
        return self.random.choice([DROP, 503]) if self._misbehaves() else None

    def step_for(self, call):
        step = super().step_for(call)
        if call.method == "GET" or not isinstance(step, tuple) or step[0] >= 300:
            return step
        with self.lock:
            if self.answers_lost < self.answers_to_lose or self._misbehaves():
                self.answers_lost += 1
                return self.random.choice([DROP, 500])
        return step

    def _misbehaves(self):
        return not self.is_calm and self.random.random() < UNRULY_SHARE


class Connected:
    def __init__(self, crm, deals):
        self.crm, self.firm = crm, Firm("sample-connected")
        self.stock = crm.fill(deals)
        self.stays, self.people = {}, []  # by the deal's title; the contacts' names
        crm_connections.create(self.firm.actor, kind="pipedrive", token=crm.token, base_url=crm.url)
        assert sync_now(self.firm.company)[0]["error"] == ""
        self.offer = self._ours(Stage, crm.stages["Offer"])
        self.firm.rule(name=TASK, stage=self.offer, message="{{ deal.title }}")
        crm.is_calm = False

    @transaction.atomic
    def add_work(self):
        if self.stock:
            deal = self._ours(Deal, remote_id := self.stock.pop())
            self.stays[deal.title] = len(self.stock) % LOST_EVERY > 0
            self.firm.move(deal, self.offer)
            if not self.stays[deal.title]:
                self.crm.lose(remote_id)
        # Second, since the deal's row must be locked before the company.
        self.people.append(self.firm.contact(f"Sample {len(self.people)}").name)

    def cases(self, inbox):
        """Being there is their confirmation, since a job may have found it by looking."""
        crm, jobs = self.crm, self._jobs()
        titles = {deal["id"]: deal["title"] for deal in crm.all("deal")}
        moves = (c for c in crm.writes if c.status == 200 and c.method == "PATCH")
        books = {
            MOVE: Counter(titles[call.path.rpartition("/")[2]] for call in moves),
            TASK: Counter(task["title"] for task in crm.all("task")),
            CONTACT: Counter(contact["name"] for contact in crm.all("contact")),
        }
        wanted = {MOVE: self.stays, TASK: self.stays, CONTACT: dict.fromkeys(self.people, True)}
        for kind, effects in books.items():
            for text, is_wanted in (dict.fromkeys(effects, False) | wanted[kind]).items():
                status, incident, retries = jobs.get((kind, text), (None, None, 0))
                arrived, said = (effects[text], text in effects), (status, incident in inbox)
                yield text, Case(kind, is_wanted, *arrived, *said, retries < len(GAPS))

    def doubled_here(self):
        """What a poll has taken for new, although it was ours."""
        texts = Counter(self.firm.tasks())
        links = self.firm.all(Link).filter(kind="contact")
        strangers = list(links.filter(marker="").values_list("remote_id", flat=True))
        return [text for text, count in texts.items() if count > 1] + strangers

    def _jobs(self):
        """The last one on each effect's way: that of the rule, unless a task has come of it."""
        tasks = dict(self.firm.all(Task).values_list("pk", "title"))
        columns = "event__subject_type", "event__subject_id", "event__data", "rule__built_in"
        jobs = {}
        for kind, pk, data, carries, *rest in self.firm.all(Job).values_list(
            *columns, "status", "incident", "retries"
        ):
            if kind == "deal":
                jobs[MOVE if carries else TASK, data["deal"]["title"]] = rest
            elif kind == "task":
                jobs[TASK, tasks[pk]] = rest
            else:
                jobs[CONTACT, data["written"]["values"]["name"]] = rest
        return jobs

    def _ours(self, model, remote_id):
        link = self.firm.all(Link).get(kind=model._meta.model_name, remote_id=remote_id)
        return self.firm.all(model).get(pk=link.record_id)
