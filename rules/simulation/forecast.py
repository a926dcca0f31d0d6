"""The work ahead, a page at a time: waiting jobs, and those that timers and sequences will make."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from firmspace.companies.models import Company
from rules.actions import LOCAL
from rules.engine.enqueue import timers
from rules.models import Frequency, Job, Rule, Status
from rules.simulation.outlook import Entry, Outlook, place

USUAL_DAYS, MOST_DAYS = 7, 3650
TIMERS = 1000  # the earliest that are looked at
NEXT_STEPS = 1000  # the earliest that are listed
EARLIER = 1000  # jobs that are judged only for what they do to those shown

_HAS_EFFECTS = ~Q(frequency=Frequency.EVERY_TIME) | Q(
    action__in=[name for name, action in LOCAL.items() if action.shows_in_facts]
)


class Forecast:
    """Counts and slices like a list of entries, in order of time.

    Only a slice is judged, and the jobs that decide which others will be made.
    """

    def __init__(
        self, company: Company, days: int, rule_id: int | None = None, deal_id: int | None = None
    ) -> None:
        self.company, self._outlook = company, Outlook(company, timezone.now())
        self.is_partial = False  # a bound was reached
        until = self._outlook.now + timedelta(days=days)
        waiting = Q(status=Status.QUEUED) | Q(status=Status.WAITING_FOR_REVIEW)
        self._all_jobs = Job.objects.of(company).filter(waiting, run_at__lte=until)
        changing = Rule.objects.of(company).filter(_HAS_EFFECTS)
        self._changing = set(changing.values_list("pk", flat=True))
        self._all_expected = self._to_come(until, [deal_id] if deal_id else None)
        wanted = {name: pk for name, pk in (("rule_id", rule_id), ("deal_id", deal_id)) if pk}
        self._jobs = self._all_jobs.filter(**wanted)
        self._expected = [
            job
            for job in self._all_expected
            if all(getattr(job, name) == pk for name, pk in wanted.items())
        ]

    def __len__(self) -> int:
        return self._jobs.count() + len(self._expected)

    def __getitem__(self, part: slice) -> list[Entry]:
        # No stored job can be pushed further back than by all the expected ones.
        skipped = max((part.start or 0) - len(self._expected), 0)
        stored = self._jobs.order_by("run_at", "pk").values_list("run_at", "pk")
        keys = [*stored[skipped : part.stop], *map(place, self._expected)]
        keys = sorted(keys)[(part.start or 0) - skipped : part.stop - skipped]
        if not keys:
            return []
        ids = {pk for _at, pk in keys}
        shown = _read(Job.across_companies.filter(pk__in=ids))
        shown += [job for job in self._expected if place(job)[1] in ids]
        until = keys[-1][0]
        earlier = self._stored(self._changing, until, {job.deal_id for job in shown})
        earlier += [
            job
            for job in self._all_expected
            if job.rule_id in self._changing and job.run_at <= until
        ]
        entries = self._outlook.entries(_distinct([*earlier, *shown]))
        return [entry for entry in entries if place(entry.job)[1] in ids]

    def _to_come(self, until: datetime, deal_ids: Collection[int] | None) -> list[Job]:
        rings, followed = timers.upcoming(self.company, until, TIMERS), self._outlook.followers
        self.is_partial |= len(rings) == TIMERS
        for rule, _event in rings:
            rule.company = self.company
        jobs = self._stored(followed.keys(), until, deal_ids)
        if deals := {job.deal_id for job in jobs} | {event.deal_id for _rule, event in rings}:
            jobs = _distinct(jobs + self._stored(self._changing, until, deal_ids or deals))
        coming = list(self._outlook.jobs_to_come(jobs, rings, {*followed, *self._changing}, until))
        steps = [job for job in coming if job.rule.follows_id]
        self.is_partial |= len(steps) > NEXT_STEPS
        return [job for job in coming if not job.rule.follows_id] + steps[:NEXT_STEPS]

    def _stored(
        self, rules: Collection[int], until: datetime, deal_ids: Collection[int | None] | None
    ) -> list[Job]:
        """Of too many, the earliest on the deals that matter."""
        jobs = self._all_jobs.filter(rule__in=rules, run_at__lte=until).order_by("run_at", "pk")
        if jobs[EARLIER:].exists():
            self.is_partial = True
            jobs = jobs if deal_ids is None else jobs.filter(deal_id__in=deal_ids)
        return _read(jobs[:EARLIER])


def _distinct(jobs: Sequence[Job]) -> list[Job]:
    return list({place(job): job for job in jobs}.values())


def _read(jobs: QuerySet[Job]) -> list[Job]:
    return list(jobs.select_related("event"))
