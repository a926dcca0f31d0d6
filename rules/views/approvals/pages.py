"""Proposals that wait for a yes: one by one, or all that a rule holds for one reason."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Max, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _, ngettext
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.core.batches import batches
from firmspace.core.locks import paced_transaction
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.paging import page_of
from rules.actions import ALL_ACTIONS
from rules.actions.verdicts import Proposal
from rules.approvals import answering
from rules.approvals.differences import as_json, differences
from rules.approvals.recheck import CHUNK, recheck
from rules.inbox import items
from rules.models import Intervention, Review, Rule, Run
from rules.views.approvals.data import worded_data
from rules.views.approvals.enclosures import enclosure_of
from rules.views.approvals.forms import ACTS, AnswerForm, form_for
from rules.views.inbox import PAGE_SIZE
from rules.workflows.path import has_steps_for_a_failure

_JOINED = ("job__rule", "job__event", "owner", "decided_by", "earlier")


def _one(request: MemberRequest, pk: int) -> Review:
    visible = items.reviews_for(request.actor, request.member.role)
    return get_object_or_404(visible.select_related(*_JOINED), pk=pk)


def _held(request: MemberRequest, rule_id: int, reason: str) -> QuerySet[Review]:
    if reason not in Review.Reason.values:
        raise Http404
    rule = own_record(request, Rule, rule_id)
    waiting = items.open_reviews_for(request.actor, request.member.role)
    return waiting.filter(job__rule=rule, reason=reason).select_related(*_JOINED).order_by("pk")


def _recheck(request: MemberRequest, shown: list[Review]) -> int:
    """The periodic task comes round only once a minute, and a page must not offer what is moot."""
    return recheck(Review.objects.of(request.company).filter(pk__in=[r.pk for r in shown]))


def _described(review: Review) -> dict[str, Any]:
    action, proposal, earlier = (
        ALL_ACTIONS[review.action],
        Proposal(**review.edited),
        review.earlier,
    )
    return {
        "review": review,
        "plan": action.plan(proposal),
        "is_mail": action.mails(proposal),
        "editable": answering.editable_in(review),
        "changes": differences(_comparable(earlier), _comparable(review)) if earlier else {},
        "edits": differences(review.proposal, review.edited),
    }


def _comparable(review: Review) -> dict[str, Any]:
    """The text is compared on its own, so the plan leaves it out."""
    action, proposal = ALL_ACTIONS[review.action], Proposal(**review.proposal)
    plan = {} if action.mails(proposal) else {"plan": action.plan(replace(proposal, text="…"))}
    return {**review.proposal, **plan}


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    _recheck(request, [_one(request, pk)])
    return _page(request, _one(request, pk))


def _page(request: MemberRequest, review: Review, form: AnswerForm | None = None) -> HttpResponse:
    handovers = review.job.interventions.filter(kind=Intervention.Kind.REASSIGN, incident=None)
    is_open = review.present_status == Review.Status.OPEN
    form = form or form_for(request, review)
    context = _described(review) | {
        "form": form,
        "may_answer": is_open and answering.may_decide(request.member, review),
        "without_a_yes": _without_a_yes(review.job.run) if is_open else "",
        "data": list(worded_data(review, request.company)),
        "values": as_json(review.proposal["values"]),
        "enclosure": enclosure_of(review, request.company),
        "successor": review.job.reviews.filter(earlier=review).first(),
        "handovers": handovers.select_related("user"),
    }
    return render(request, form.page, context)


def _without_a_yes(run: Run | None) -> str:
    if run is None or not run.is_open:
        return ""
    steps = Rule.with_steps(run.company).filter(workflow=run.workflow_id)
    if has_steps_for_a_failure(run, set(steps.values_list("pk", flat=True))):
        return _("The run waits for this answer. Without a yes it takes the steps for a failure.")
    return _("The run waits for this answer. Without a yes it stops.")


@requires(Role.MEMBER)
def group(request: MemberRequest, rule_id: int, reason: str) -> HttpResponse:
    held = _held(request, rule_id, reason)
    if _recheck(request, list(page_of(request, held, size=PAGE_SIZE))):
        recheck(held.select_related(None))  # where one is moot, those on later pages may be too
        messages.info(request, _("Some approvals were withdrawn, because things have changed."))
    newest = held.aggregate(pk=Max("pk"))["pk"]
    page = page_of(request, held.filter(pk__lte=newest or 0), size=PAGE_SIZE)
    if not page:
        return redirect("inbox")
    context = {
        "page": page,
        "first": page[0],
        "newest": newest,
        "entries": [_described(review) for review in page],
        "form": form_for(request, page[0]),
        "may_answer": answering.may_decide(request.member, page[0]),
    }
    return render(request, "inbox/reviews.html", context)


@requires(Role.MEMBER)
@require_POST
def answer(request: MemberRequest, pk: int) -> HttpResponse:
    review = _one(request, pk)
    form = form_for(request, review, request.POST)
    count = _answer(request, form, [(review.pk, request.POST.get("fingerprint", ""))])
    if form.errors or (not count and form.unused_texts()):
        return _page(request, _one(request, pk), form)  # with what the person has written
    if (page := request.POST.get("page", "")).isdecimal():
        held = [review.job.rule_id, review.reason]
        return redirect(reverse("review_group", args=held, query={"page": page[:9]}))
    return redirect(review)


@requires(Role.MEMBER)
@require_POST
def answer_all(request: MemberRequest, rule_id: int, reason: str, newest: int) -> HttpResponse:
    """Up to the newest that the page counted: one that came later has not been seen."""
    shown = _held(request, rule_id, reason).filter(pk__lte=newest)
    if request.POST.get("act") == "edit":
        raise BadRequest
    if first := shown.first():
        form = form_for(request, first, request.POST)
        _answer(request, form, list(shown.values_list("pk", "fingerprint")))
        for errors in form.errors.values():
            messages.error(request, str(errors[0]))
    else:
        _report(request, "", 0)
    return redirect("review_group", rule_id, reason)


def _answer(request: MemberRequest, form: AnswerForm, seen: list[tuple[int, str]]) -> int:
    act, count = request.POST.get("act", ""), 0
    if act not in ACTS:
        raise BadRequest
    if not form.is_valid():
        return 0
    try:
        for chunk in batches(seen, CHUNK):
            with paced_transaction():
                count += form.give(act, dict(chunk))
    except ValidationError as error:
        form.show_refusal(error)
    else:
        _report(request, act, count)
    return count


def _report(request: MemberRequest, act: str, count: int) -> None:
    if not count:
        text = _("This was answered, has expired or has changed since you saw it.")
        return messages.warning(request, text)
    if act == "reject":
        text = ngettext("%(count)d job is rejected.", "%(count)d jobs are rejected.", count)
    elif act == "hand_over":
        text = ngettext("%(count)d job is handed over.", "%(count)d jobs are handed over.", count)
    else:
        text = ngettext(
            "%(count)d job is approved. It is checked once more before it acts.",
            "%(count)d jobs are approved. Each is checked once more before it acts.",
            count,
        )
    return messages.success(request, text % {"count": count})
