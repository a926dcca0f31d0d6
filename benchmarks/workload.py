"""Companies with 10 rules each, and their task jobs. A tenth of the deals has moved on."""

from collections import Counter
from datetime import timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from firmspace.companies.models import User
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal, Stage, Task
from firmspace.crm.services import deals
from firmspace.events.models import Change
from firmspace.events.rows import insert_rows
from firmspace.people.founding import found_company
from firmspace.runtime.daily.schedule import day_due
from firmspace.runtime.models import DailyRun
from journal.models import LINES_KEPT, Line
from rules.authoring.service import rules
from rules.models import Attempt, Job, Rule
from rules.models.rule import START

RULES = 10


class Workload:
    """Its jobs wait until they are released, and can be drained any number of times."""

    has_steps = False
    rule_count = RULES

    def __init__(self, name, *, deals_each, companies=20):
        self.deals_each, self.expected, self.company_ids = deals_each, [], []
        last = Job.across_companies.aggregate(last=Max("pk"))["last"] or 0
        for number in range(companies):
            self._move_on(*self._add_company(f"{name}-{number}"))
        newest = Job.across_companies.aggregate(last=Max("pk"))["last"]
        made = Job.across_companies.filter(pk__gt=last, pk__lte=newest)
        self.jobs = made.exclude(rule__action=START) if self.has_steps else made
        self.size = self.jobs.count()
        assert self.size == companies * deals_each * len(self.rules_for(["Task"] * self.rule_count))

    def prepare(self, actor):
        """What a company needs before its rules can be made."""

    def rules_for(self, messages):
        return [{"delay": "1d", "action": "create_task", "message": text} for text in messages]

    @transaction.atomic
    def _add_company(self, slug):
        owner = User.objects.create(email=f"owner@{slug}.example", name=f"{slug} owner")
        actor = Actor(found_company(owner, name=slug, slug=slug), owner)
        company = actor.company
        _, offer, _, won, _ = Stage.objects.of(company).order_by("pk")
        when = {"trigger": "deal.stage_entered", "stage": offer}
        self.prepare(actor)
        numbers = range(self.rule_count)
        messages = [_step(slug, n, "{{ deal.title }}") for n in numbers]
        made = enumerate(self.rules_for(messages))
        rules.create_all([(actor, Rule(name=f"Rule {n}", **when, **rule)) for n, rule in made])
        drafts = (
            Deal(title=f"Deal {n}", stage=offer, amount=100 + n) for n in range(self.deals_each)
        )
        made = deals.create_all([(actor, deal) for deal in drafts])
        stayed = (deal for deal in made if deal.pk % 10)
        self.expected += [(deal.pk, _step(slug, n, deal.title)) for deal in stayed for n in numbers]
        self.company_ids.append(company.pk)
        # The daily run has a benchmark of its own.
        DailyRun.objects.create(company=company, day=day_due(company, timezone.now()))
        return actor, made, won

    def _move_on(self, actor, made, won):
        """After the commit, at which a workflow's runs begin."""
        deals.update_all([(actor, deal.pk, {"stage": won}) for deal in made if deal.pk % 10 == 0])

    def reset(self):
        """As if no job had run, and with full journals, so that every new line displaces one."""
        later = timezone.now() + timedelta(days=1)
        self.jobs.update(status="queued", attempts=0, code="", ended_at=None, run_at=later)
        tables = [model._meta.db_table for model in (Task, Attempt, Line)]
        with connection.cursor() as cursor:
            for statement in connection.ops.sql_flush(no_style(), tables, allow_cascade=True):
                cursor.execute(statement)
            cursor.execute(f"DELETE FROM {Change._meta.db_table} WHERE record_type = 'task'")
            older = {"at": timezone.now(), "status": "ok", "message": "An older line."}
            for pk in self.company_ids:
                insert_rows([Line.new(company_id=pk, **older) for _ in range(LINES_KEPT)])
            if connection.vendor == "postgresql":  # SQLite gathers no statistics by itself
                cursor.execute("VACUUM ANALYZE")
                cursor.execute("CHECKPOINT")

    def release(self):
        now = timezone.now()
        self.jobs.update(due_at=now, run_at=now)

    def is_drained(self):
        due = Job.across_companies.filter(status="queued", run_at__lte=timezone.now())
        return not due.filter(company__gte=self.company_ids[0]).order_by("-company")[:1]

    def rate(self):
        """Jobs a second, from the first attempt's start to the last one's end."""
        attempts = Attempt.across_companies.filter(job__in=self.jobs)
        span = attempts.aggregate(first=Min("started_at"), last=Max("ended_at"))
        return self.size / (span["last"] - span["first"]).total_seconds()

    def arguments(self):
        """What a job library's task would be given: rule, deal, and the text's frozen values."""
        return list(self.jobs.order_by("pk").values_list("rule", "deal_id", "event__data"))

    def check(self, *, history=True):
        """`history` is what the job libraries do not keep."""
        ours = {"company__in": self.company_ids}
        assert sorted(self.effects()) == sorted(self.expected)
        lines = Line.across_companies.filter(**ours).order_by().values("company")
        counts = set(
            lines.annotate(all=Count("pk"), new=Count("rule_id")).values_list("all", "new")
        )
        assert counts == {(LINES_KEPT, min(self.deals_each * self.rule_count, LINES_KEPT))}, counts
        if history:
            done = len(self.expected)
            ended = {"succeeded": done, "skipped": self._skipped()}
            jobs = Job.across_companies.filter(pk__in=Attempt.across_companies.values("job"))
            assert Counter(jobs.filter(**ours).values_list("status", flat=True)) == ended
            attempts = Attempt.across_companies.filter(**ours)
            assert Counter(attempts.values_list("outcome", flat=True)) == ended
            written = Q(record_type="task") | Q(job_id__isnull=False)
            assert Change.across_companies.filter(written, **ours).count() == done

    def effects(self):
        """The deal and the text of all that the jobs have written."""
        tasks = Task.across_companies.filter(company__in=self.company_ids)
        return list(tasks.values_list("deal", "title"))

    def _skipped(self):
        """One job for each rule and deal that has moved on."""
        count = len(self.company_ids) * self.deals_each
        return (count - len(self.expected) // self.rule_count) * self.size // count


def _step(slug, number, title):
    """No two rules have the same message."""
    return f"Step {number} of {slug} for {title}"
