from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.intake.forms import embedding
from firmspace.intake.forms.field_rows import FieldRowsField, usual_fields
from firmspace.intake.forms.fields import InputType, read_fields
from firmspace.intake.forms.service import forms
from firmspace.intake.models import Form
from firmspace.mail.models import Mailbox
from firmspace.web.admin import RecordAdminForm, RecordsAdmin, site
from rules.authoring.cautioning import forms as form_cautions
from rules.authoring.recipes import inquiry
from rules.models import Mode, Rule
from rules.triggers.intake.form import FORM_SUBMITTED


class FormSettings(RecordAdminForm):
    def adapt_fields(self) -> None:
        for name in ("introduction", "thanks"):
            self.fields[name].widget.attrs["rows"] = 3


@admin.register(Form, site=site)
class FormAdmin(RecordsAdmin):
    service = forms
    form = FormSettings
    change_form_template = "admin/intake/form.html"
    fieldsets = [
        (None, {"fields": ["name", "introduction", "fields", "privacy_url"]}),
        (_("After sending"), {"fields": ["confirm_email", "thanks", "redirect_url"]}),
        (_("Against misuse"), {"fields": ["sender_limit", "hourly_limit", "closed"]}),
    ]
    list_display = ["name", "state", "submissions"]
    ordering = ["name", "pk"]

    class Media:
        css = {"all": ["admin-site/form.css"]}

    on_deleting = _(
        "Its page, and every copy of it on your site, stops working. Its submissions stay, "
        "but can no longer be confirmed."
    )

    def get_queryset(self, request: Any) -> QuerySet:
        rows: QuerySet = super().get_queryset(request).annotate(count=Count("submissions"))
        return rows

    def formfield_for_dbfield(self, db_field: Any, request: Any, **options: Any) -> Any:
        if db_field.name == "fields":
            return FieldRowsField(label=_("Fields"))
        return super().formfield_for_dbfield(db_field, request, **options)

    def get_changeform_initial_data(self, request: Any) -> dict[str, Any]:
        with request.company.locale():
            return {"name": gettext("Your inquiry"), "fields": usual_fields()}

    @admin.display(description=_("status"))
    def state(self, form: Form) -> str:
        if form.closed:
            return gettext("Closed")
        return gettext("Open, with double opt-in") if form.confirm_email else gettext("Open to all")

    @admin.display(description=_("submissions"), ordering="count")
    def submissions(self, form: Any) -> str:
        url = reverse("admin:intake_submission_changelist", query={"form__id__exact": form.pk})
        return format_html('<a href="{}">{}</a>', url, form.count)

    def history_entries(self, record: Form, rows: Sequence[Any]) -> Sequence[Any]:
        for side in (side for change in rows for side in (change.before, change.after)):
            if "fields" in side:
                side["fields"] = "; ".join(map(str, read_fields(side["fields"])))
        return super().history_entries(record, rows)

    def render_change_form(self, request: Any, context: Any, *args: Any, **kwargs: Any) -> Any:
        if form := context["original"]:
            listeners = Rule.listed(request.company).filter(
                trigger=FORM_SUBMITTED.name, trigger_params__form_id=form.pk
            )
            context |= {
                "iframe": embedding.iframe(form),
                "plain_html": embedding.plain_html(form),
                "listeners": listeners.order_by("name"),
                "recipe_url": form.first(InputType.EMAIL) and _recipe_url(form),
                "cautions": list(_cautions(form)),
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def response_add(self, request: Any, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        usual = super().response_add(request, obj, post_url_continue)
        if "recipe" in request.GET and obj.first(InputType.EMAIL):
            return redirect(_recipe_url(obj))
        return _stay(request, obj) or usual

    def response_change(self, request: Any, obj: Any) -> HttpResponse:
        usual = super().response_change(request, obj)
        return _stay(request, obj) or usual


def _stay(request: Any, form: Form) -> HttpResponse | None:
    """Its page has the new snippets, and says what a change has broken."""
    return redirect("admin:intake_form_change", form.pk) if "_save" in request.POST else None


def _recipe_url(form: Form) -> str:
    return f"{inquiry.INQUIRY.url(inquiry.KEY)}&form={form.pk}"


def _cautions(form: Form) -> Iterator[str]:
    if form.confirm_email and not Mailbox.common(form.company).exists():
        yield gettext("There is no mailbox yet, so nobody can be asked to confirm. Connect one.")
    for rule in Rule.with_steps(form.company).exclude(mode=Mode.OFF).order_by("name", "pk"):
        if form_cautions.form_id_of(rule) == form.pk:
            yield from (f"{rule}: {caution.message}" for caution in form_cautions.found(rule))
