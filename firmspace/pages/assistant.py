from dataclasses import dataclass
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy as _
from django.views.decorators.http import require_POST

from firmspace.assistant import chat, quota
from firmspace.assistant.models import Turn
from firmspace.assistant.refusals import Refused
from firmspace.assistant.tools import WRITES
from firmspace.companies.models import Role
from firmspace.web.access import MemberRequest, requires
from firmspace.web.forms import submitted
from rules.inbox import deliveries
from rules.models import Job

NEWEST = "/assistant/#newest"
UNASKED = "unasked_question"  # in the session, from a yes or no to the page that follows it
LONGEST_QUESTION = 4000


class QuestionForm(forms.Form):
    question = forms.CharField(
        label=_("Ask a question, or say what to do"),
        max_length=LONGEST_QUESTION,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
    )
    key = forms.UUIDField(initial=uuid4, widget=forms.HiddenInput)


@dataclass(frozen=True, slots=True)
class ChatEntry:
    turn: Turn
    delivery: Job | None  # of the mail that it has queued, until that job is pruned

    @property
    def fingerprint(self) -> str:
        return chat.fingerprint(self.turn)

    @property
    def is_mail(self) -> bool:
        return self.turn.write is not None and WRITES[self.turn.write["tool"]].is_mail


@requires(Role.MEMBER)
def page(request: MemberRequest) -> HttpResponse:
    form = QuestionForm(submitted(request))
    if form.is_valid():
        try:
            chat.ask(request.actor, **form.cleaned_data)
            return redirect(NEWEST)
        except Refused as refused:
            form.add_error("question", refused.message)
    # Read first: a turn that ends in between must not look as if it had lost its server.
    under_way = chat.under_way(request.actor).first()
    turns = list(chat.turns_of(request.actor))
    mails = deliveries.by_event(request.company, [turn.mail_event_id for turn in turns])
    unanswered = "" if under_way else _unanswered(turns)
    form.initial["question"] = request.session.pop(UNASKED, "") or unanswered
    context = {
        "form": form,
        "obstacle": quota.obstacle(request.company),
        "turns": [ChatEntry(turn, mails.get(turn.mail_event_id)) for turn in reversed(turns)],
        "awaits_mail": any(job.ended_at is None for job in mails.values()),
        "under_way": under_way,
        "unanswered": unanswered,
        "left": max(0, request.company.ai_daily_quota - quota.today(request.company).used),
    }
    return render(request, "assistant/chat.html", context)


def _unanswered(turns: list[Turn]) -> str:
    """The newest question, if the model or the server failed it: asking again takes no typing."""
    failed = (Turn.Status.FAILED, Turn.Status.ASKED)
    has_failed = turns and turns[0].status in failed and not turns[0].write
    return turns[0].question if has_failed else ""


@requires(Role.MEMBER)
@require_POST
def decide(request: MemberRequest, pk: int) -> HttpResponse:
    turn = get_object_or_404(chat.turns_of(request.actor), pk=pk)
    request.session[UNASKED] = request.POST.get("question", "")[:LONGEST_QUESTION]
    if "confirm" not in request.POST:
        chat.decline(request.actor, turn.pk)
    elif not chat.confirm(request.actor, turn.pk, request.POST["confirm"]):
        warning = gettext("The records have changed, so nothing was done. Please look again.")
        messages.warning(request, warning)
        return redirect("assistant")
    return redirect(NEWEST)


@requires(Role.MEMBER)
@require_POST
def clear(request: MemberRequest) -> HttpResponse:
    chat.clear(request.actor)
    return redirect("assistant")
