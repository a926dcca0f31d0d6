from django.contrib import admin

from firmspace.crm.models import Note, Task
from firmspace.crm.services import notes, tasks
from firmspace.web.admin import RecordsAdmin, site


@admin.register(Task, site=site)
class TaskAdmin(RecordsAdmin):
    service = tasks
    list_display = ["title", "kind", "deal", "assignee", "due_date", "done"]
    fields = ["title", "kind", "details", "deal", "assignee", "due_date", "done"]
    autocomplete_fields = ["deal"]
    list_filter = ["done", "kind", "assignee"]
    list_select_related = ["deal", "assignee"]
    search_fields = ["title", "deal__title"]


@admin.register(Note, site=site)
class NoteAdmin(RecordsAdmin):
    service = notes
    fields = ["body", "deal", "contact"]
    autocomplete_fields = ["deal", "contact"]
    list_display = ["__str__", "deal", "contact", "author", "created_at"]
    list_filter = ["author"]
    list_select_related = ["deal", "contact", "author"]
    search_fields = ["body"]
