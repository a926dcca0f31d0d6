"""The work ahead, a page at a time: waiting jobs, and those that timers and sequences will make."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Q, QuerySet
from django.utils import timezone

from firmspace.companies.models import Company
from rules.actions import LOCAL
from rules.actions.situation import Situation
from rules.engine import timers
from rules.engine.facts import load_facts
from rules.foresight.outlook import Entry, Outlook, expected_job, place
from rules.models import Frequency, Job, Rule, Status

USUAL_DAYS, MOST_DAYS = 7, 3650
TIMERS = 1000  # the earliest that are looked at
NEXT_STEPS = 1000  # the earliest that are listed
EARLIER = 1000  # jobs that are judged only for what they do to those shown

_HAS_EFFECTS = ~Q(frequency=Frequency.EVERY_TIME) | Q(
    action__in=[name for name, action in LOCAL.items() if action.shows_in_facts]
)


class Forecast:
    """Counts and slices like a list of entries, in order of time.

    Only a slice is judged, and the jobs that other rules follow: their verdicts add to the list.
    """

    def __init__(
        self, company: Company, days: int, rule_id: int | None = None, deal_id: int | None = None
    ) -> None:
        self.company, self._outlook = company, Outlook(company, timezone.now())
        self.is_partial = False  # a bound was reached
        until = self._outlook.now + timedelta(days=days)
        waiting = Q(status=Status.QUEUED) | Q(status=Status.WAITING_FOR_REVIEW)
        self._all_jobs = Job.objects.of(company).filter(waiting, run_at__lte=until)
        self._all_expected = self._from_timers(until)
        self._all_expected += self._from_sequences(until, [deal_id] if deal_id else None)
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
        entries = self._outlook.entries(self._with_earlier(shown, keys[-1][0]))
        return [entry for entry in entries if place(entry.job)[1] in ids]

    def _from_timers(self, until: datetime) -> list[Job]:
        pairs = timers.upcoming(self.company, until, TIMERS)
        self.is_partial |= len(pairs) == TIMERS
        for rule, _event in pairs:
            rule.company = self.company
        facts, jobs = load_facts(pairs), []
        for number, (rule, event) in enumerate(pairs):
            job = expected_job(Situation(rule, event, facts[self.company.pk], event.at))
            if job and job.run_at <= until:
                event.pk = number - TIMERS
                jobs.append(job)
        return jobs

    def _from_sequences(self, until: datetime, deal_ids: Collection[int] | None) -> list[Job]:
        if not self._outlook.followers:
            return []
        leading = self._jobs_of(self._outlook.followers.keys(), until, deal_ids)
        if not leading:
            return []
        entries = self._outlook.entries(self._with_earlier(leading, until), follow_until=until)
        steps: Iterator[Job] = (entry.job for entry in entries if entry.depends_on)
        earliest = list(islice(steps, NEXT_STEPS))
        self.is_partial |= next(steps, None) is not None
        return earliest

    def _with_earlier(self, jobs: Sequence[Job], until: datetime) -> list[Job]:
        """And those that may change what these find."""
        rules = set(Rule.objects.of(self.company).filter(_HAS_EFFECTS).values_list("pk", flat=True))
        earlier = self._jobs_of(rules, until, {job.deal_id for job in jobs})
        return list({place(job)[1]: job for job in (*earlier, *jobs)}.values())

    def _jobs_of(
        self, rules: Collection[int], until: datetime, deal_ids: Collection[int | None] | None
    ) -> list[Job]:
        """Stored or expected. Of too many, the earliest on the deals that matter."""
        jobs = self._all_jobs.filter(rule__in=rules, run_at__lte=until).order_by("run_at", "pk")
        if jobs[EARLIER:].exists():
            self.is_partial = True
            jobs = jobs if deal_ids is None else jobs.filter(deal_id__in=deal_ids)
        expected = (j for j in self._all_expected if j.rule_id in rules and j.run_at <= until)
        return [*_read(jobs[:EARLIER]), *expected]


def _read(jobs: QuerySet[Job]) -> list[Job]:
    return list(jobs.select_related("event"))
