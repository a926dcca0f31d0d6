from datetime import timedelta

from babel.dates import format_timedelta
from babel.numbers import format_percent
from django.conf import settings
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import get_language

from firmspace.companies.models import Company, Role
from firmspace.events.models import Event
from firmspace.monitoring.models import Alert
from firmspace.monitoring.pages import audit, charts, verdict
from firmspace.monitoring.pages.figures import DAYS, ENDINGS, OverviewFigures
from firmspace.monitoring.runbooks import RUNBOOKS
from firmspace.outbound.models import Dependency
from firmspace.web.access import MemberRequest, requires
from firmspace.web.paging import page_of
from rules.inbox.advice import settings_path
from rules.models import Attempt, Job


@requires(Role.ADMIN)
def overview(request: MemberRequest) -> HttpResponse:
    company, now = request.company, timezone.now()
    figures = OverviewFigures(company, now)
    runs, names, lateness = figures.runs(), figures.rule_names(), figures.lateness()
    exceptions, queue = figures.exceptions(), figures.queue()
    reviews, resolved = figures.reviews(), figures.resolved()
    scale = charts.round_up(max(counts.total() for counts in runs.by_day.values()))
    by_rule = dict(sorted(runs.by_rule.items(), key=lambda row: -row[1].total()))
    busiest = max((counts.total() for counts in by_rule.values()), default=0)
    rules = [(names.get(bar.name, ""), bar) for bar in charts.stacked(by_rule, busiest)]
    timed = sum(count for _label, count in lateness)
    dependencies = Dependency.objects.of(company).select_related("mailbox", "endpoint", "provider")
    dependencies = dependencies.order_by("-failures", "name")
    context = {
        "duties": list(verdict.duties(company, now)),
        "period": DAYS,
        "endings": ENDINGS,
        "total": runs.total,
        "days": charts.stacked(runs.by_day, scale),
        "scale": scale,
        "half_scale": scale // 2,
        "rules": rules,
        "timed": timed,
        "lateness": [(label, count, charts.percent(count, timed)) for label, count in lateness],
        "exceptions": exceptions,
        "troubled_share": _share(exceptions["troubled"], runs.total),
        "healed_share": _share(exceptions["healed"], exceptions["troubled"]),
        "queue": queue | {"age": _span(queue["age"])},
        "reviews": reviews | {"age": _span(reviews["age"])},
        "resolved": resolved | {"mean": _span(resolved["mean"])},
        "ai": figures.ai(),
        "dependencies": [(each, settings_path(each)) for each in dependencies],
        "alerts": Alert.objects.of(company).order_by("-pk")[:5],
    }
    return render(request, "monitoring/overview.html", context)


def _share(part: int, whole: int) -> str:
    return format_percent(part / whole, "#,##0.#%", get_language()) if whole else ""


def _span(span: timedelta | None) -> str:
    return "" if span is None else format_timedelta(span, threshold=2, locale=get_language())


@requires(Role.ADMIN)
def audit_trail(request: MemberRequest) -> HttpResponse:
    topic = asked if (asked := request.GET.get("topic", "")) in audit.TOPICS else ""
    page = page_of(request, audit.index(request.company, topic))
    context = {
        "page": page,
        "entries": list(audit.entries(request.company, page)),
        "topics": audit.TOPICS,
        "topic": topic,
        "kept_days": settings.HISTORY_DAYS,
    }
    return render(request, "monitoring/audit.html", context)


@requires(Role.MEMBER)
def trace(request: MemberRequest, trace_id: str) -> HttpResponse:
    page = page_of(request, events_of(request.company, trace_id))
    if not page:
        raise Http404
    return render(request, "monitoring/trace.html", {"page": page, "trace_id": trace_id})


@requires(Role.MEMBER)  # the operations contact need not be an admin
def runbooks(request: MemberRequest) -> HttpResponse:
    books = [(Alert.Kind(kind), book) for kind, book in RUNBOOKS.items()]
    return render(request, "monitoring/runbooks.html", {"books": books})


def events_of(company: Company, trace_id: str) -> QuerySet[Event]:
    """The events of one trace in order, each with its jobs and their attempts."""
    attempts = Attempt.objects.of(company).defer("proposal")
    jobs = Job.objects.of(company).select_related("rule").order_by("pk")
    jobs = jobs.prefetch_related(Prefetch("tries", attempts, to_attr="shown_attempts"))
    events = Event.objects.of(company).filter(trace_id=trace_id).order_by("pk")
    return events.prefetch_related(Prefetch("jobs", jobs, to_attr="shown_jobs"))
