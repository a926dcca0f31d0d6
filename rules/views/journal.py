import logging
from time import monotonic

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from firmspace.companies.models import Company, Role
from firmspace.crm.models import Deal
from firmspace.web.access import MemberRequest, requires
from firmspace.web.retelling import retold
from firmspace.web.spreadsheets import csv_download
from journal.filters import LineFilter
from journal.models import LINES_KEPT
from rules.engine.enqueue.timers import run_timers
from rules.engine.sweep import sweep_local
from rules.models import Job, Rule
from rules.undo.changes import with_undo
from rules.views.jobs import with_run

logger = logging.getLogger(__name__)

PAUSE = 10  # seconds

# Only saves queries. Two requests that slip through together still cannot claim the same job.
_not_before: dict[int, float] = {}


class JournalFilter(LineFilter):
    def rule_ids(self, chosen: int) -> list[int]:
        steps = Rule.objects.of(self.company).filter(workflow=chosen)
        return [chosen, *steps.values_list("pk", flat=True)]


@requires(Role.MEMBER)
@never_cache
def journal(request: MemberRequest) -> HttpResponse:
    company = request.company
    nudge(company)
    form = JournalFilter(company, request.GET)
    newest = form.all_lines.values_list("pk", flat=True).first() or 0
    if request.headers.get("X-Newest-Line") == str(newest):
        return HttpResponse(status=204)  # the page stays untouched, with whatever is selected in it
    lines = list(form.lines())
    # Lines outlive their deals and jobs, and a link must not lead nowhere.
    deals = Deal.objects.of(company).filter(pk__in={line.deal_id for line in lines})
    jobs = with_run(with_undo(Job.objects.of(company))).only("pk")
    by_id = jobs.in_bulk({line.job_id for line in lines})
    context = {
        "form": form,
        "lines": lines,
        "rows": [(line, by_id.get(line.job_id)) for line in lines],
        "newest": newest,
        "kept": LINES_KEPT,
        "deal_ids": set(deals.values_list("pk", flat=True)),
    }
    if request.htmx:
        return render(request, "journal/lines.html", context)
    listed = list(Rule.listed(company).only("name", "action"))
    form.offer_rules({rule.pk: rule.name for rule in listed})
    context["has_workflows"] = any(rule.is_workflow for rule in listed)
    return render(request, "journal/journal.html", context)


@requires(Role.MEMBER)
def download(request: MemberRequest) -> HttpResponse:
    form = JournalFilter(request.company, request.GET)
    if not form.is_valid():
        return HttpResponse(form.errors.as_text(), "text/plain; charset=utf-8", status=400)
    header = [_("Time"), _("Status"), _("Rule"), _("Deal"), _("Message"), _("Code"), _("Job")]
    rows = [
        [
            f"{timezone.localtime(line.at):%Y-%m-%d %H:%M:%S}",
            line.get_status_display(),
            line.rule_name,
            line.deal_title,
            retold(line.message),
            line.code,
            line.job_id,
        ]
        for line in form.lines()
    ]
    return csv_download(f"journal-{request.company.today()}.csv", [header, *rows])


def nudge(company: Company) -> None:
    """An open journal page runs its company's due jobs, so that they run even without a ticker."""
    now = monotonic()
    if now < _not_before.get(company.pk, now):
        return
    _not_before[company.pk] = now + PAUSE
    try:
        run_timers(company, to_the_end=False)
        sweep_local(company)
    except Exception:
        logger.exception("The journal page could not sweep company %s.", company.pk)
