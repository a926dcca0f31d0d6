from uuid import uuid4

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy as _
from django.views.decorators.http import require_POST

from firmspace.assistant import chat, quota
from firmspace.assistant.refusals import Refused
from firmspace.companies.models import Role
from firmspace.web.access import MemberRequest, requires
from firmspace.web.forms import submitted

NEWEST = "/assistant/#newest"


class QuestionForm(forms.Form):
    question = forms.CharField(
        label=_("Ask a question, or say what to do"),
        max_length=4000,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
    )
    key = forms.UUIDField(initial=uuid4, widget=forms.HiddenInput)


@requires(Role.MEMBER)
def page(request: MemberRequest) -> HttpResponse:
    form = QuestionForm(submitted(request))
    if form.is_valid():
        try:
            chat.ask(request.actor, **form.cleaned_data)
            return redirect(NEWEST)
        except Refused as refused:
            form.add_error("question", refused.message)
    turns = reversed(chat.turns_of(request.actor))
    context = {
        "form": form,
        "obstacle": quota.obstacle(request.company),
        "turns": [(turn, chat.fingerprint(turn)) for turn in turns],
        "under_way": chat.under_way(request.actor).first(),
        "left": max(0, request.company.ai_daily_quota - quota.today(request.company).used),
    }
    return render(request, "assistant/chat.html", context)


@requires(Role.MEMBER)
@require_POST
def decide(request: MemberRequest, pk: int) -> HttpResponse:
    turn = get_object_or_404(chat.turns_of(request.actor), pk=pk)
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
