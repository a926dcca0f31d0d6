from copy import copy
from typing import Any

from babel import Locale
from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.dates import WEEKDAYS
from django.utils.translation import get_language, gettext_lazy as _

from firmspace.companies.configuration import configure
from firmspace.companies.models import Company
from firmspace.companies.models.company import REVIEW_TIMERS, check_review_timers, zone_names
from firmspace.companies.working_time import COUNTRY_CODES, check_working_time
from firmspace.core.validation import check_values
from firmspace.web.admin import site
from firmspace.web.admin.history import HistoryAdmin
from firmspace.web.forms import TouchedForm


class CompanyForm(TouchedForm):
    working_days = forms.TypedMultipleChoiceField(
        label=_("Working days"),
        help_text=_(
            "For rules that act only in working hours, or wait for some. "
            "A change also moves the jobs that are waiting for working hours or days to pass."
        ),
        choices=[(number + 1, name) for number, name in WEEKDAYS.items()],
        coerce=int,
        required=False,  # the model says why none is too few
        widget=forms.CheckboxSelectMultiple,
    )

    def adapt_fields(self) -> None:
        names = Locale.parse(get_language(), sep="-").territories
        countries = sorted(((c, names.get(c, c)) for c in COUNTRY_CODES), key=lambda c: c[1])
        self.fields["country"].widget = forms.Select(choices=[("", "—"), *countries])
        self.fields["currency"].help_text = _(
            "Changing it converts nothing. Documents that are issued keep their currency."
        )
        for name in ("work_starts", "work_ends"):
            self.fields[name].widget = forms.TimeInput({"type": "time"}, "%H:%M")
        self.fields["timezone"].widget = forms.Select(choices=[(z, z) for z in zone_names()])

    def edited(self) -> Company:
        company: Company = copy(self.instance)
        for name, value in self.values().items():
            setattr(company, name, value)
        return company

    def check(self) -> None:
        company = self.edited()
        check_values(company, self.values())
        check_review_timers(company)
        check_working_time(company)


@admin.register(Company, site=site)
class CompanyAdmin(HistoryAdmin):
    """The settings of the request's own company. Its plan is the operator's to change."""

    allowed = ("change",)
    list_title = _("Settings")  # there is only ever one company to see
    form = CompanyForm
    readonly_fields = ["slug", "plan", "ai_daily_quota"]
    fields = [
        *("name", "timezone", "language", "currency", "operation"),
        *("working_days", "work_starts", "work_ends", "country", "state"),
        *("hourly_mails_per_rule", "daily_mails_per_recipient"),
        *REVIEW_TIMERS,
        *("operations_contact", "data_contact", *readonly_fields),
        "ai_automation_share",
    ]

    def get_queryset(self, request: Any) -> QuerySet[Company]:
        return Company.objects.filter(pk=request.company.pk)

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:companies_company_change", request.company.pk)

    def save_model(self, request: Any, obj: Company, form: Any, change: bool) -> None:
        configure(request.actor, **form.values())
        obj.refresh_from_db()
