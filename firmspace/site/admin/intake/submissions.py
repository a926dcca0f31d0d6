"""What visitors have sent, and what came of it."""

from typing import Any

from django.contrib import admin
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from firmspace.core.search import matching
from firmspace.intake.forms.answers import shown_answers
from firmspace.intake.models import Submission
from firmspace.web.admin import ScopedAdmin, site
from rules.views.panels.submissions import sequels


@admin.register(Submission, site=site)
class SubmissionAdmin(ScopedAdmin):
    allowed = ()
    list_display = ["created_at", "email", "form", "result"]
    list_filter = ["form"]
    list_select_related = ["form"]
    search_fields = ["email"]
    ordering = ["-pk"]

    class Media:
        css = {"all": ["admin-site/form.css"]}

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> Any:
        return matching(queryset, search_term, "email"), False

    def get_changelist_instance(self, request: Any) -> Any:
        listing = super().get_changelist_instance(request)
        for sequel in sequels(request.company, listing.result_list):
            context = {"sequel": sequel, "request": request}
            vars(sequel.submission)["result"] = render_to_string(
                "admin/intake/sequel.html", context
            )
        return listing

    @admin.display(description=_("what came of it"))
    def result(self, submission: Any) -> str:
        result: str = submission.result
        return result

    def change_view(self, request: Any, object_id: str, *_args: Any, **_more: Any) -> HttpResponse:
        submission = self.get_object_or_404(request, object_id)
        context = self.admin_site.each_context(request) | {
            "title": submission,
            "opts": self.opts,
            "submission": submission,
            "answers": list(shown_answers(submission, request.company)),
            "sequel": sequels(request.company, [submission])[0],
        }
        return TemplateResponse(request, "admin/intake/submission.html", context)
