"""The forecast with its buttons, and why the rules did not act on a deal."""

from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from firmspace.companies.models import Company, Role
from firmspace.core.validation import MAX_ID
from firmspace.crm.models import Deal
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import refusals_as_messages
from firmspace.web.paging import page_of
from rules.engine.queue.transitions import rows_of
from rules.inbox import steering
from rules.models import Job, Rule
from rules.simulation.forecast import MOST_DAYS, USUAL_DAYS, Forecast
from rules.simulation.predictions import Fate
from rules.simulation.present.outlook import without_repeats
from rules.simulation.why_not import accounts

SEARCHED = 1000  # to filter by outcome, each job has to be judged

_SPANS = [
    (USUAL_DAYS, _("The next 7 days")),
    (1, _("The next 24 hours")),
    (30, _("The next 30 days")),
    (MOST_DAYS, _("Everything")),
]
_FATES = [("", _("Any outcome")), *((f.value, f.label) for f in (Fate.ACT, Fate.SKIP, Fate.FAIL))]

RULES_A_PAGE = 20


class Filter(forms.Form):
    rule = forms.IntegerField(
        label=_("Rule"), required=False, min_value=1, max_value=MAX_ID, widget=forms.Select
    )
    verdict = forms.ChoiceField(label=_("Outcome"), required=False, choices=_FATES)
    days = forms.IntegerField(
        label=_("Period"),
        required=False,
        min_value=1,
        max_value=MOST_DAYS,
        widget=forms.Select(choices=_SPANS),
    )

    def __init__(self, company: Company, data: Any) -> None:
        super().__init__(data)
        rules = Rule.listed(company).order_by("name").values_list("pk", "name")
        self.fields["rule"].widget.choices = [("", _("Any rule")), *rules]


@requires(Role.MEMBER)
def upcoming(request: MemberRequest) -> HttpResponse:
    company, form = request.company, Filter(request.company, request.GET)
    if not form.is_valid():
        return render(request, "simulation/upcoming.html", {"form": form})
    wanted = form.cleaned_data
    forecast = Forecast(company, wanted["days"] or USUAL_DAYS, wanted["rule"])
    entries: Any = forecast
    if fate := wanted["verdict"]:
        entries = [entry for entry in forecast[:SEARCHED] if entry.prediction.verdict == fate]
        forecast.is_partial |= len(forecast) > SEARCHED
    page = page_of(request, entries)
    deals = Deal.objects.of(company).filter(pk__in={entry.job.deal_id for entry in page})
    context = {
        "form": form,
        "page": page,
        "entries": [(company.day_of(entry.at), entry) for entry in without_repeats(page)],
        "deal_ids": set(deals.values_list("pk", flat=True)),
        "is_partial": forecast.is_partial,
    }
    return render(request, "simulation/upcoming.html", context)


@requires(Role.ADMIN)
@require_POST
def steer(request: MemberRequest, pk: int) -> HttpResponse:
    job = rows_of([own_record(request, Job, pk)])
    match request.POST.get("act"):
        case "run":
            steering.run_now(request, job)
        case "cancel":
            steering.cancel(request, job)
        case "postpone":
            with refusals_as_messages(request):
                steering.postpone(request, job, _until(request))
        case _:
            raise BadRequest
    return redirect(f"{reverse('upcoming')}?{request.GET.urlencode()}")


def _until(request: MemberRequest) -> Any:
    missing = _("Choose the day and time to postpone the job to.")
    field = forms.DateTimeField(error_messages={"required": missing, "invalid": missing})
    try:
        with timezone.override(request.company.zone):
            return field.clean(request.POST.get("until"))
    except OverflowError:
        raise ValidationError(missing, "invalid") from None


@requires(Role.MEMBER)
def why_not(request: MemberRequest, pk: int) -> HttpResponse:
    deal = own_record(request, Deal, pk, "company")
    rules = Rule.listed(request.company).select_related("follows").order_by("name", "pk")
    page = page_of(request, rules, size=RULES_A_PAGE)
    found = accounts.why_not(deal, list(page))
    context = {"deal": deal, "page": page, "accounts": found, "events": accounts.EVENTS}
    return render(request, "simulation/why_not.html", context)
