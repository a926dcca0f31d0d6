"""Sample companies in which each new deal gets a job of every rule, and some start a workflow."""

import math
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.utils import timezone

from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import contacts, deals
from firmspace.mail.incoming.filing import ReceivedMessages
from firmspace.mail.models import Message
from firmspace.outbound.models import Dependency
from rules.models import Job
from tests.chaos import runs
from tests.chaos.connection import Connected
from tests.chaos.inside import OVERLAP
from tests.firm import Firm
from tests.rules.workflows.building import at_least, workflow

KINDS = ("task", "note", "e-mail", "plain webhook", "de-duplicated webhook")  # as in `--rules`
ACTIONS = {
    "task": ("create_task", {}),
    "note": ("add_note", {"on": "deal"}),
    "e-mail": ("send_email", {}),
}
OAUTH_MAIL = "e-mail with OAuth"
MOVED_ON = 0.1  # of the deals, before their jobs can start
UNLISTED = "not_listed_yet"  # only real time tells whether the CRM has stored that record
NO_CAPS = {"hourly_mails_per_rule": 10**6, "daily_mails_per_recipient": 10**3}


@dataclass
class Sample:
    """A company, and what should happen there."""

    firm: Firm
    has_oauth: bool
    rules: dict = field(default_factory=dict)  # the kind of each, by name
    titles: dict = field(default_factory=dict)  # of its deals, by id
    stays: dict = field(default_factory=dict)  # by title: whether the deal stays in its stage
    replies: dict = field(default_factory=dict)  # by title, of the workflow's: as in `runs.Way`

    def kind(self, kind):
        return OAUTH_MAIL if kind == "e-mail" and self.has_oauth else kind


class Workload:
    def __init__(self, options, random, network, receivers, provider, crm):
        self.options, self.random = options, random
        self.jobs_a_deal = sum(options.rules)
        self.size, self.deals_made = math.ceil(options.jobs / self.jobs_a_deal), 0
        self.unanswered = {}  # by id, the deals whose late reply has yet to come
        self.samples = [
            Sample(Firm(f"sample-{n}", **NO_CAPS), has_oauth=bool(n % 2))
            for n in range(options.companies)
        ]
        self.connected = Connected(crm, self.size // options.crm_every)
        self.firms = [*(sample.firm for sample in self.samples), self.connected.firm]
        self.companies = [firm.company for firm in self.firms]
        for sample in self.samples:
            if sample.has_oauth:
                provider.sign_in(sample.firm, receivers[OAUTH_MAIL])
            else:
                network.mailbox(sample.firm, receivers["e-mail"])
            self._add_rules(sample, receivers)
        provider.is_calm = False

    def _add_rules(self, sample, receivers):
        firm, actions = sample.firm, dict(ACTIONS)
        for kind, count in zip(KINDS, self.options.rules, strict=True):
            if kind not in actions:
                actions[kind] = "webhook", {"endpoint_id": receivers[kind].endpoint_for(firm).pk}
            action, params = actions[kind]
            for name in (f"{kind} {n}" for n in range(count)):
                message = runs.text_of(name, "{{ deal.title }}")
                firm.rule(name=name, action=action, params=params, message=message, delay="now")
                sample.rules[name] = kind
        steps = runs.steps(actions)
        workflow(firm, *steps, name="workflow", conditions=at_least(1))

    def add_deals(self, count):
        """The companies take turns."""
        numbers = range(self.deals_made, self.deals_made + count)
        for index, sample in enumerate(self.samples):
            if stay := [
                self.random.random() >= MOVED_ON for n in numbers if n % len(self.samples) == index
            ]:
                self._save(sample, stay)
        for n in numbers:
            if n % self.options.crm_every == 0:
                self.connected.add_work()

    def add_a_deal_that_stays(self):
        self._save(self.random.choice(self.samples), [True])

    def answer_late(self):
        """To the runs that have begun to wait. `hurry` has just brought their timeout."""
        jobs = Job.across_companies.filter(deal_id__in=self.unanswered, run__isnull=False)
        for pk in jobs.filter(rule__step_key="wait").values_list("deal_id", flat=True):
            _reply(*self.unanswered.pop(pk))

    @transaction.atomic
    def _save(self, sample, stay):
        firm, titles = sample.firm, [f"deal-{self.deals_made + n}" for n in range(len(stay))]
        self.deals_made += len(stay)
        for title, stays in zip(titles, stay, strict=True):
            if len(sample.stays) % self.options.workflow_every == 0:
                sample.replies[title] = self.random.choice([None, "early", "late"])
            sample.stays[title] = stays
        people = [Contact(name=title, email=f"{title}@example.org") for title in titles]
        people = contacts.create_all([(firm.actor, person) for person in people])
        drafts = [
            Deal(title=p.name, stage=firm.offer, contact=p, amount=int(p.name in sample.replies))
            for p in people
        ]
        actor = replace(firm.actor, defers_rules=True)  # the crew runs every job, and we none
        for deal in deals.create_all([(actor, draft) for draft in drafts]):
            sample.titles[deal.pk] = deal.title
            if not sample.stays[deal.title]:
                firm.move(deal, firm.lost)
            elif sample.replies.get(deal.title) == "early":
                _reply(actor, deal)
            elif sample.replies.get(deal.title) == "late":
                self.unanswered[deal.pk] = actor, deal

    # What follows is asked several times a second, so each query reads only a partial index.

    @property
    def queued(self):
        return Job.across_companies.filter(company__in=self.companies, status="queued")

    def open_jobs(self):
        return self.queued.count() + Job.across_companies.exclude(lease_until=None).count()

    def hurry(self):
        """Stands in for the hours of waits, delays, retries and probes. It changes no status."""
        now = timezone.now()
        for rows, column, latest in (
            (self.queued.exclude(code=UNLISTED), "run_at", now),
            (self.queued.filter(code=UNLISTED), "run_at", now + OVERLAP),
            (Dependency.across_companies.all(), "probe_at", now),
        ):
            if (waiting := rows.filter(**{f"{column}__gt": latest})).count():
                with transaction.atomic():  # waiting for a worker's rows could deadlock it
                    free = waiting.select_for_update(skip_locked=True, no_key=True)
                    ids = list(free.values_list("pk", flat=True))
                    rows.model.across_companies.filter(pk__in=ids).update(**{column: latest})


def _reply(actor, deal):
    about = {"deal": deal, "contact": deal.contact, "sender": deal.contact.email}
    ReceivedMessages().create(
        actor, kind=Message.Kind.RECEIVED, recipient="us@example.org", **about
    )
