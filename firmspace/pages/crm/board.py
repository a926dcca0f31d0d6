"""A pipeline's deals, in a column for each stage."""

from dataclasses import dataclass
from decimal import Decimal

from django.contrib import messages
from django.db.models import Count, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.core.search import matching
from firmspace.crm.doubles import doubled_names
from firmspace.crm.models import Deal, Pipeline, Stage
from firmspace.pages.forms.records import MoveForm
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import back
from firmspace.web.paging import page_of

CARDS_A_COLUMN = 30
DEAL_SEARCH = ("title", "contact__name", "contact__organisation", "contact__phone")
JUST_MOVED = "just_moved_deal"  # in the session


@dataclass(frozen=True, slots=True)
class Column:
    stage: Stage
    cards: list[Deal]
    count: int = 0
    total: Decimal | None = None


def _found(request: MemberRequest, deals: QuerySet[Deal]) -> QuerySet[Deal]:
    found = matching(deals, request.GET.get("q", ""), *DEAL_SEARCH)
    return found.select_related("contact", "owner").order_by("-pk")


def _columns(request: MemberRequest, pipeline: Pipeline, moved_id: int | None) -> list[Column]:
    stages = list(pipeline.stages.all())
    deals = _found(request, Deal.objects.of(request.company).filter(stage__in=stages))
    figures = deals.order_by().values_list("stage").annotate(Count("pk"), Sum("amount"))
    sums = {stage_id: (count, total) for stage_id, count, total in figures}
    # The deal that was just moved comes first, or an old one would vanish into a long column.
    moved = list(deals.filter(pk__in=[moved_id]))
    columns = []
    for stage in stages:
        # A query a stage reads 30 index entries each; a single one would sort all the deals.
        newest = _found(request, stage.deals.all())[:CARDS_A_COLUMN]
        cards = [deal for deal in dict.fromkeys([*moved, *newest]) if deal.stage_id == stage.pk]
        columns.append(Column(stage, cards, *sums.get(stage.pk, (0, None))))
    return columns


@requires(Role.MEMBER)
def board(request: MemberRequest) -> HttpResponse:
    pipelines = {str(pipeline.pk): pipeline for pipeline in Pipeline.objects.of(request.company)}
    pipeline = pipelines.get(request.GET.get("pipeline", "")) or next(
        iter(pipelines.values()), None
    )
    moved_id = request.session.pop(JUST_MOVED, None)
    columns = _columns(request, pipeline, moved_id) if pipeline else []
    context = {
        "pipelines": pipelines.values(),
        "pipeline": pipeline,
        "columns": columns,
        "stages": [column.stage for column in columns],
        "doubled_names": doubled_names(column.stage for column in columns),
        "has_deals": any(column.count for column in columns),
        "moved_id": moved_id,
    }
    return render(request, "deals/board.html", context)


@requires(Role.MEMBER)
def whole_stage(request: MemberRequest, pk: int) -> HttpResponse:
    stage = own_record(request, Stage, pk)
    page = page_of(request, _found(request, stage.deals.all()))
    return render(request, "deals/stage.html", {"stage": stage, "page": page})


@requires(Role.MEMBER)
@require_POST
def move(request: MemberRequest, pk: int) -> HttpResponse:
    deal = own_record(request, Deal, pk)
    form = MoveForm(request, instance=deal)
    if moved := form.submit():
        if "next" in request.POST:
            request.session[JUST_MOVED] = deal.pk
        # Not "is now in": an immediate rule may have moved it on already.
        text = _("You moved “%(deal)s” to %(stage)s.")
        messages.success(request, text % {"deal": moved, "stage": moved.stage})
    else:
        messages.error(request, _("The deal was not moved, because there is no such stage."))
    return back(request, deal.get_absolute_url())
