"""The facts of a past moment, for a caller that moves through time and never back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from firmspace.billing.models import Document
from firmspace.companies.models import Company, Constant, Variable
from firmspace.companies.team import Team
from firmspace.crm.models import Contact, CustomField, Deal, Stage, Task
from firmspace.events.models import Change, Event
from firmspace.mail.suppression.lookup import SuppressionList
from rules.actions.situation import Facts
from rules.engine.decision.facts.activity import activity_of
from rules.engine.decision.facts.documents import load_products
from rules.engine.decision.facts.loading import SUBJECTS, needs_of
from rules.engine.decision.facts.suppressions import needs_suppressions
from rules.engine.decision.facts.threads import add_mail, needs_threads
from rules.language.delays import Delay
from rules.language.placeholders import OF_CUSTOMERS
from rules.models import Job, Rule, Turn
from rules.simulation.past.activity import PastActivity
from rules.simulation.past.events import in_full, shrunk
from rules.simulation.past.timeline import Timeline, read_timelines, values_of
from rules.simulation.predictions import changes_records
from rules.simulation.world import Phase, RuleStep, World
from rules.triggers import TIMED
from rules.triggers.dates.timer import History, TimerTrigger
from rules.triggers.events import event_on
from rules.triggers.records.changed import CHANGED

# Few enough to follow all of the company's. Connections, prices and the team are today's.
_SETTINGS = (Stage, CustomField, Constant, Variable)
# A record with no more changes ahead than this is dropped between batches and read again.
# The others stay, so that no long history is read twice.
_CHEAP = 3


class Past(World):
    def __init__(
        self,
        company: Company,
        rules: Sequence[Rule],
        start: datetime,
        undone_jobs: Collection[int] = (),
    ) -> None:
        super().__init__(Facts(company, Team.of(company)), start)
        self.watched: tuple[TimerTrigger, History] | None = None  # a time rule's dates
        self._undone_jobs = undone_jobs
        self._lines: dict[str, dict[int, Timeline]] = defaultdict(dict)
        self._batch: dict[str, set[int]] = {}
        counted: set[str] = set().union(*map(activity_of, rules))
        self.facts.activity = self._activity = PastActivity(counted, company.pk, start, undone_jobs)

        needs: set[Any] = set().union(*map(needs_of, rules))
        exits = [rule.exit_rule() for rule in rules if rule.exit_when]
        needs.update(*map(needs_of, exits))
        makes_events = any(rule.trigger in TIMED or rule.trigger in CHANGED for rule in rules)
        self._with_contacts = Contact in needs or makes_events or any(r.step_key for r in rules)
        self._with_threads = any(map(needs_threads, rules))
        for model in needs - {*SUBJECTS.values(), *_SETTINGS, Turn}:
            for row in model.objects.of(company).order_by("pk"):
                self.facts.add(row)
        load_products({company.pk: self.facts}, rules)
        for rule in rules:
            self.facts.add(rule)
        settings = [
            line
            for model in {Stage} | needs.intersection(_SETTINGS)
            for line in read_timelines(model, company.pk, None, start, undone_jobs).values()
        ]
        if any(map(_writes_contacts, rules)):
            settings += self._all_contacts(rules)
        if any(map(needs_suppressions, [*rules, *exits])):
            self.facts.suppressions = SuppressionList.since(company, start)
        for line in settings:
            self._follow_setting(line, start)
        ahead = [(at, line) for line in settings for at, *_change in line.ahead]
        self._settings_ahead = sorted(ahead, key=lambda change: change[0], reverse=True)

    def _all_contacts(self, rules: Sequence[Rule]) -> list[Timeline]:
        """A job may find any of them, except those that the rules would first have to create."""
        company = self.facts.company
        lines = read_timelines(Contact, company.pk, None, self.now, self._undone_jobs)
        for line in lines.values():
            line.stays = True
        self._lines["contact"] = lines
        jobs = Job.objects.of(company).filter(rule__in=[rule.pk for rule in rules if rule.pk])
        made = Change.objects.of(company).filter(
            record_type="contact", kind=Change.Kind.CREATED, at__gt=self.now, job_id__in=jobs
        )
        own = set(made.values_list("record_id", flat=True))
        return [line for pk, line in lines.items() if pk not in own]

    def expect(self, steps: Sequence[RuleStep], of_runs: Iterable[Event] = ()) -> None:
        """An event that fits without facts needs its records only in the batch of its job."""
        # With a margin, so that the jobs right behind the batch need no reading of their own.
        end, company, events = steps[-1].at + timedelta(hours=2), self.facts.company, [*of_runs]
        for at, phase, _number, rule, event, _job in steps:
            is_judged = phase != Phase.EVENT or rule.conditions
            if is_judged or Delay.parse(rule.delay).end(at, company) <= end:
                events.append(event)
        self.load(events, steps[0].at)

    def time_of(self, step: RuleStep) -> datetime:
        return step.at

    def timer_event(self, step: RuleStep) -> Event | None:
        at, stub = step.at, step.event
        facts, record = self.at(at, stub), copy(self.record(stub.subject_type, stub.subject_id, at))
        if record is None:
            return None
        deal = record if isinstance(record, Deal) else None
        if isinstance(record, Task | Document):
            deal = record.deal = copy(self.record("deal", record.deal_id, at))
        # With its relations as they were, describing the record asks the database nothing.
        if deal:
            deal.stage = facts.get(Stage, deal.stage_id) or Stage()
            deal.owner = facts.team.user(deal.owner_id)
            deal.contact = self.record("contact", deal.contact_id, at)
        if isinstance(record, Document):
            record.contact = self.record("contact", record.contact_id, at)
        event = event_on(step.rule, record, at)
        event.data |= stub.data
        return event

    def set_aside(self, event: Event) -> Event:
        return shrunk(event)

    def take_up(self, event: Event) -> Event:
        return in_full(event)

    def show_deals_of(self, contact_id: int, moment: datetime) -> None:
        ids, lines = self._deals_by_contact.get(contact_id, set()), self._lines["deal"]
        if new := ids.difference(lines):
            lines |= self._read("deal", new, moment)
            self._batch.setdefault("deal", set()).update(new)
            self._activity.watch_deals(new)
        for pk in ids:
            self.record("deal", pk, moment)

    @cached_property
    def _deals_by_contact(self) -> dict[int, set[int]]:
        """As they are linked today."""
        found = defaultdict(set)
        rows = Deal.objects.of(self.facts.company).exclude(contact=None)
        for contact_id, pk in rows.values_list("contact", "pk").iterator():
            found[contact_id].add(pk)
        return found

    def keep_effect(self, rule: Rule, event: Event) -> None:
        if changes_records(rule):
            self.keep_deal(event.deal_id)

    def load(self, events: Collection[Event], since: datetime) -> None:
        """Read, in a few queries, what `at` needs for these events from that moment on."""
        ids: dict[str, set[Any]] = {kind: set() for kind in SUBJECTS}
        ids["deal"] = {event.deal_id for event in events}
        if self._with_contacts:
            ids["contact"] = {event.contact_id for event in events}
        for event in events:
            if event.subject_type in ids:
                ids[event.subject_type].add(event.subject_id)
        # In this order, because each can lead to those after it.
        for kind in sorted(ids, key=lambda kind: (kind == "contact", kind == "deal")):
            lines = self._load(kind, ids[kind], since)
            if kind not in ("deal", "contact"):
                ids["deal"] |= values_of(lines, "deal_id")
            if kind != "contact" and self._with_contacts:
                ids["contact"] |= values_of(lines, "contact_id")
        if self._with_threads:
            add_mail({self.facts.company.pk: self.facts}, ids)
        if self._activity.fields:
            self._activity.watch_deals(ids["deal"])
        if self._activity.fields.intersection(OF_CUSTOMERS):
            self._load("deal", ids["deal"] | self._activity.watch_customers(ids["contact"]), since)

    def _load(self, kind: str, ids: set[Any], since: datetime) -> list[Timeline]:
        ids.discard(None)
        lines, shown = self._lines[kind], self.facts.records[kind]
        for pk in self._batch.get(kind, set()) - ids:
            if (line := lines.get(pk)) and len(line.ahead) <= _CHEAP and not line.stays:
                del lines[pk]
                shown.pop(pk, None)
        self._batch[kind] = ids
        if new := ids.difference(lines):
            lines |= self._read(kind, new, since)
        return [lines[pk] for pk in ids if pk in lines]

    def _read(self, kind: str, ids: set[int], since: datetime) -> dict[int, Timeline]:
        model, company_id = SUBJECTS[kind], self.facts.company.pk
        if not self._undone_jobs:
            return read_timelines(model, company_id, ids, since)
        # An edit that is to be undone may lie before the batch, so each reading goes all the way.
        lines = read_timelines(model, company_id, ids, self.now, self._undone_jobs)
        for line in lines.values():
            line.stays = len(line.ahead) > _CHEAP
        return lines

    def at(self, moment: datetime, event: Event) -> Facts:
        """The facts, true for that moment in all that deciding about this event looks up."""
        while self._settings_ahead and self._settings_ahead[-1][0] <= moment:
            self._follow_setting(self._settings_ahead.pop()[1], moment)
        self.facts.suppressions.moment = moment
        self._activity.advance(moment)
        deal = self.record("deal", event.deal_id, moment)
        if event.subject_type != "deal":
            self.record(event.subject_type, event.subject_id, moment)
        if self._with_contacts:
            contact_id = event.contact_id or (deal and deal.contact_id)
            self.record("contact", contact_id, moment)
            for pk in self._activity.known_deals.get(contact_id, ()):
                self.record("deal", pk, moment)
        if self.watched and event.subject_id:
            trigger, history = self.watched
            trigger.rewind(self.facts, event.subject_id, history, moment)
        return self.facts

    def record(self, kind: str, pk: int | None, moment: datetime) -> Any:
        if pk is None or (line := self._lines[kind].get(pk)) is None:
            return None
        if (record := line.at(moment)) is None:
            self.facts.records[kind].pop(pk, None)
        else:
            self.facts.records[kind][pk] = record
        return record

    def keep_deal(self, pk: int | None) -> None:
        """A simulated effect has changed it, and must last."""
        if line := self._lines["deal"].get(pk or 0):
            line.stays = True

    def _follow_setting(self, line: Timeline, moment: datetime) -> None:
        record = line.record
        if isinstance(record, Constant | Variable):
            self.facts.values[type(record)].pop(record.name, None)
        else:
            self.facts.records[record._meta.model_name].pop(record.pk, None)
        if line.at(moment):
            self.facts.add(record)
            if isinstance(record, Contact):
                self.facts.contacts.file(record)


def _writes_contacts(rule: Rule) -> bool:
    return any(path.startswith("customer.") for path in rule.params.get("values", ()))
