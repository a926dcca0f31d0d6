from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from firmspace.web.admin import RecordsAdmin, site
from rules.authoring.service import rules
from rules.models import Rule, Workflow


@admin.register(Workflow, site=site)
class WorkflowAdmin(RecordsAdmin):
    service = rules
    fields = ["name", "mode"]

    def get_queryset(self, request: Any) -> QuerySet[Rule]:
        return Rule.listed_workflows(request.company)

    def has_module_permission(self, request: Any) -> bool:
        return False  # they are listed with the rules
