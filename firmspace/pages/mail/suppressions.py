from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Role
from firmspace.core.search import LONGEST_SEARCH, matching
from firmspace.mail.models import Suppression
from firmspace.mail.suppression import service
from firmspace.mail.suppression.lookup import concerning
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import refusals_shown_in, submitted
from firmspace.web.paging import page_of


class SuppressionForm(forms.Form):
    email = forms.CharField(
        label=_("E-mail address"), max_length=254, widget=forms.TextInput({"inputmode": "email"})
    )
    reason = forms.ChoiceField(
        label=_("Reason"),
        choices=Suppression.Reason,
        help_text=_("Someone who wants no e-mail still gets invoices and other documents."),
    )
    note = forms.CharField(label=_("Remark"), max_length=300, required=False)


class LiftForm(forms.Form):
    lifted_because = forms.CharField(
        label=_("Why may this address get e-mail again?"),
        max_length=300,
        help_text=_("This is kept, with your name and the time."),
    )


@requires(Role.MEMBER)
def listing(request: MemberRequest, lifted: bool = False) -> HttpResponse:
    rows = Suppression.objects.of(request.company).filter(lifted_at__isnull=not lifted)
    if text := request.GET.get("q", "").strip()[:LONGEST_SEARCH]:
        found = matching(rows, text, "email", "note").values("pk")
        rows = rows.filter(Q(pk__in=found) | concerning(request.company, text))
    rows = rows.select_related("contact", "created_by", "lifted_by")
    page = page_of(request, rows.order_by("-lifted_at" if lifted else "-created_at", "-pk"))
    return render(request, "suppressions/list.html", {"page": page, "lifted": lifted})


@requires(Role.MEMBER)
def add(request: MemberRequest) -> HttpResponse:
    form = SuppressionForm(submitted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            row = service.add(request.actor, **form.cleaned_data)
            messages.success(request, gettext("%(address)s is suppressed.") % {"address": row})
            return redirect("suppressions")
    return render(request, "suppressions/add.html", {"form": form})


@requires(Role.MEMBER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    row, form = own_record(request, Suppression, pk), LiftForm(submitted(request))
    if not row.lifted_at and form.is_valid():
        with refusals_shown_in(form):
            service.lift(request.actor, row, form.cleaned_data["lifted_because"])
            return redirect(row)
    others = Suppression.objects.of(request.company).filter(concerning(request.company, row.email))
    context = {"row": row, "form": form, "others": others.filter(lifted_at=None).exclude(pk=pk)}
    return render(request, "suppressions/suppression.html", context)
