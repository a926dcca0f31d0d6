"""The work ahead, a page at a time: waiting jobs, and those that timers and other jobs make."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import timezone

from firmspace.companies.models import Company, Variable
from rules.actions import ALL_ACTIONS, LOCAL
from rules.engine.decision.facts.activity import activity_of
from rules.engine.decision.facts.loading import Pair, needs_of
from rules.engine.enqueue import timer_upkeep, timers
from rules.language.placeholders import OF_CUSTOMERS
from rules.models import Job, Rule, Status, Timer, TimerSetup
from rules.simulation.dates import records_of
from rules.simulation.predictions import changes_records
from rules.simulation.present.outlook import Entry, Outlook, place
from rules.triggers import schedule_of
from rules.triggers.dates.timer import model_of

USUAL_DAYS, MOST_DAYS = 7, 3650
TIMERS = 1000  # the earliest that are looked at
NEXT_STEPS = 1000  # the earliest that are listed
EARLIER = 1000  # jobs that are judged only for what they do to those shown


class Forecast:
    """Counts and slices like a list of entries, in order of time.

    Of the waiting jobs, only a slice is judged, and those that can affect others.
    """

    def __init__(
        self,
        company: Company,
        days: int,
        rule_id: int | None = None,
        deal_id: int | None = None,
        *,
        draft: Rule | None = None,
        bound: int | None = None,
    ) -> None:
        """With a `draft`, as if that rule had just been saved so.

        A page that must be quick gives a lower `bound` for the timers and earlier jobs.
        """
        self.company, self._outlook = (
            company,
            Outlook(company, timezone.now(), draft, bound or TIMERS),
        )
        self.is_partial = False  # a bound was reached
        self._rule_id, self._deal_id = rule_id, deal_id
        self._most_timers, self._most_jobs = bound or TIMERS, bound or EARLIER
        self._until = self._outlook.now + timedelta(days=days)
        waiting = Q(status=Status.QUEUED) | Q(status=Status.WAITING_FOR_REVIEW)
        self._waiting = Job.objects.of(company).filter(waiting)
        self._all_jobs = self._waiting.filter(run_at__lte=self._until)
        rules = self._outlook.rules.values()
        self._rule_ids = {r.pk for r in rules if rule_id and rule_id in (r.pk, r.workflow_id)}
        self._jobs = self._all_jobs.filter(rule__in=self._rule_ids) if rule_id else self._all_jobs
        self._jobs = self._jobs.filter(deal_id=deal_id) if deal_id else self._jobs

    def __len__(self) -> int:
        return self._jobs.count() + len(self.expected)

    def __getitem__(self, part: slice) -> list[Entry]:
        # No stored job can be pushed further back than by all the expected ones.
        skipped = max((part.start or 0) - len(self.expected), 0)
        stored = self._jobs.select_related("event").order_by("run_at", "pk")[skipped : part.stop]
        jobs = sorted([*stored, *(entry.job for entry in self.expected)], key=place)
        jobs = jobs[(part.start or 0) - skipped : part.stop - skipped]
        shown = set(map(id, jobs))
        entries = [entry for entry in self.expected if id(entry.job) in shown]
        entries += self.judged([job for job in jobs if job.pk])
        return sorted(entries, key=_order)

    def judged(self, jobs: Sequence[Job]) -> list[Entry]:
        """What these stored jobs come to, after all that goes before them."""
        if not jobs:
            return []
        until, ids = max(map(self._outlook.time_of, jobs)), {job.pk for job in jobs}
        rings = [(rule, event) for rule, event in self._rings if event.at <= until]
        entries = self._entries(jobs, rings, until)
        return [entry for entry in entries if entry.job.pk in ids]

    def of_runs(self, jobs: Sequence[Job]) -> list[Entry]:
        """What these stored steps come to, and all the steps that follow them in their runs."""
        ids = {job.run_id for job in jobs}
        entries = self._entries(jobs, self._rings, self._until) if jobs else ()
        return [entry for entry in entries if entry.job.run_id in ids]

    @cached_property
    def expected(self) -> list[Entry]:
        """Of the jobs that timers and the ends of other jobs have yet to make."""
        leaders = [pk for pk in self._outlook.leaders if self._deal_id or pk in self._relevant]
        leading = self._earliest(leaders, self._until, {self._deal_id})
        entries = [
            entry
            for entry in self._entries(leading, self._rings, self._until)
            if not entry.job.pk
            and (self._rule_id is None or entry.job.rule_id in self._rule_ids)
            and self._deal_id in (None, entry.job.deal_id)
        ]
        steps = [entry for entry in entries if entry.depends_on]
        self.is_partial |= len(steps) > NEXT_STEPS
        return [entry for entry in entries if not entry.depends_on] + steps[:NEXT_STEPS]

    def _entries(self, jobs: Sequence[Job], rings: Sequence[Pair], until: datetime) -> list[Entry]:
        if not (jobs or rings):
            return []
        outlook = self._outlook
        affecting = {*outlook.leaders, *self._affecting}
        deal_ids = {job.deal_id for job in jobs} | {event.deal_id for _rule, event in rings}
        by_id = {job.pk: job for job in (*self._earliest(affecting, until, deal_ids), *jobs)}
        entries = list(outlook.entries(list(by_id.values()), rings, until))
        self.is_partial |= outlook.rounds.is_partial
        return entries

    def _earliest(
        self, rule_ids: Collection[int], until: datetime, deal_ids: Collection[int | None]
    ) -> list[Job]:
        """These rules' earliest jobs, and as many again on the deals that matter."""
        if not rule_ids:
            return []
        in_time = Q(run_at__lte=min(until, self._until)) | Q(rule__in=self._outlook.wakeable)
        jobs = self._waiting.filter(in_time, rule__in=rule_ids).order_by("run_at", "pk")
        if not self._needs_all_deals:
            jobs = jobs.filter(deal_id=self._deal_id)
        self.is_partial |= jobs[self._most_jobs :].exists()
        jobs = jobs.filter(Q(pk__in=jobs.values("pk")[: self._most_jobs]) | Q(deal_id__in=deal_ids))
        return list(jobs.select_related("event")[: 2 * self._most_jobs])

    @cached_property
    def _rings(self) -> list[Pair]:
        found = list(self._timers_of_deal)
        if self._needs_all_deals:
            ahead = timers.ahead(self.company, self._until).filter(rule__in=self._relevant)
            earliest = list(ahead[: self._most_timers])
            found = earliest + found  # so that the deal's own do not jump the queue of their moment
            is_starting = TimerSetup.objects.of(self.company).exists()
            self.is_partial |= len(earliest) == self._most_timers or is_starting
        if draft := self._outlook.draft:
            others = [timer for timer in found if timer.rule_id != draft.pk]
            found = others + self._timers_of_draft(draft, found)
        return timers.may_ring(self.company, found, self._outlook.rules) + self._rounds

    @cached_property
    def _rounds(self) -> list[Pair]:
        of_all = self._relevant if self._needs_all_deals else ()
        found = list(self._outlook.rounds.events(of_all, self._until))
        known = {(rule, event.at, event.subject_id) for rule, event in found}
        return found + [
            (r, e) for r, e in self._rounds_of_deal if (r, e.at, e.subject_id) not in known
        ]

    @cached_property
    def _rounds_of_deal(self) -> list[Pair]:
        rules = self._outlook.rules if self._deal_id else ()
        return list(self._outlook.rounds.events(rules, self._until, self._deal_id))

    def _timers_of_draft(self, draft: Rule, stored: Sequence[Timer]) -> list[Timer]:
        """For the records that have one now, and those that saving would read first."""
        if not (schedule := schedule_of(draft)):
            return []
        rows: QuerySet = model_of(schedule.field).objects.of(self.company).order_by("pk")
        ids = [timer.record_id for timer in stored if timer.rule_id == draft.pk]
        records = list(rows.filter(Q(pk__in=ids) | Q(pk__in=rows.values("pk")[:TIMERS])))
        self.is_partial |= len(records) >= TIMERS
        found = timer_upkeep.timers_if_saved(draft, records, self._outlook.now)
        return [timer for timer in found if timer.due_at <= self._until]

    @cached_property
    def _timers_of_deal(self) -> list[Timer]:
        by_field: dict[str, list[int]] = {}
        for rule in self._outlook.rules.values():
            if schedule := schedule_of(rule):
                by_field.setdefault(schedule.field, []).append(rule.pk)
        wanted = Q(pk__in=[])
        for field, rule_ids in by_field.items() if self._deal_id else ():
            records = records_of(self.company.pk, self._deal_id, field)
            wanted |= Q(rule__in=rule_ids, record_id__in=records.values("pk"))
        return list(timers.ahead(self.company, self._until).filter(wanted)[:TIMERS])

    @cached_property
    def _affecting(self) -> set[int]:
        rules = self._outlook.rules.values()
        is_counted = any(map(activity_of, rules))
        return {rule.pk for rule in rules if _affects(rule) or (is_counted and _counts(rule))}

    @cached_property
    def _relevant(self) -> set[int]:
        """The rules that lead to a job which is asked for, or which can affect one."""
        outlook, is_filtered = self._outlook, bool(self._rule_id or self._deal_id)
        wanted = {*self._rule_ids, *self._affecting}
        return {
            pk
            for pk, rule in outlook.rules.items()
            if not is_filtered or any(step.pk in wanted for step in outlook.steps_from(rule))
        }

    @cached_property
    def _needs_all_deals(self) -> bool:
        """Most of what rules will do with one deal can be told without looking at the others."""
        if self._deal_id is None:
            return True
        waiting = self._all_jobs.filter(deal_id=self._deal_id).values_list("rule", flat=True)
        outlook, firsts = self._outlook, {*waiting, *(t.rule_id for t in self._timers_of_deal)}
        firsts |= {rule.pk for rule, _event in self._rounds_of_deal}
        return any(_shares(step) for pk in firsts for step in outlook.steps_from(outlook.rules[pk]))


def _order(entry: Entry) -> tuple[datetime, datetime, int]:
    """A wait that is woken goes by that time, and not by its timeout."""
    run_at, number = place(entry.job)
    return entry.at, min(run_at, entry.at), number


def _affects(rule: Rule) -> bool:
    """Whether its jobs can change what becomes of later ones."""
    return changes_records(rule) or rule.has_frequency_limit or ALL_ACTIONS[rule.action].is_mail


def _counts(rule: Rule) -> bool:
    return rule.action in LOCAL and LOCAL[rule.action].shows_in_activity


def _shares(rule: Rule) -> bool:
    """Whether its jobs read what those of other deals write: turns, variables, the mail sent."""
    if activity_of(rule).intersection(OF_CUSTOMERS):
        return True
    is_exclusive = rule.action in LOCAL and LOCAL[rule.action].exclusive
    return is_exclusive or ALL_ACTIONS[rule.action].is_mail or Variable in needs_of(rule)
