"""Admin pages that write through a model's service."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.functional import Promise
from django.utils.translation import gettext as _

from firmspace.core.search import matching
from firmspace.events.records import Records
from firmspace.web.admin.history import HistoryAdmin
from firmspace.web.forms import TouchedForm

# Higher layers add to what a confirmation page says about deleting some records of one model.
warners: list[Callable[[Sequence[Any]], Iterable[str]]] = []


class RecordAdminForm(TouchedForm):
    service: Records  # set by `RecordsAdmin`

    def check(self) -> None:
        if late_refusal := getattr(self.request, "late_refusal", None):
            raise late_refusal
        record = self.instance if self.instance.pk else None
        self.service.validate(self.request.actor, record, **self.values())


class RecordsAdmin(HistoryAdmin):
    """Set `service`. A form of your own extends `RecordAdminForm`."""

    service: Records
    form: Any = RecordAdminForm
    on_deleting: Promise | str = ""  # a consequence that holds for every record

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)
        form.service = self.service
        return form

    def get_search_results(self, request: Any, queryset: QuerySet, search_term: str) -> Any:
        """Finds what the pages' search boxes do."""
        fields = self.get_search_fields(request)
        return matching(queryset, search_term, *fields) if fields else queryset, False

    # Saving

    def cautions(self, record: Any) -> Iterable[str]:
        """What is allowed, but probably not meant. Said after each save."""
        return ()

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ValidationError as error:
            # Someone else wrote between the check and the save. Show the form again, as typed.
            request.late_refusal = error
            return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        if change:
            saved = self.service.update(request.actor, obj, **form.values())
        else:
            saved = self.service.create(request.actor, **form.values())
        vars(obj).update(vars(saved))  # Django goes on with the object that it passed in
        for caution in self.cautions(saved):
            messages.warning(request, caution)

    # Deleting

    def consequences(self, records: Sequence[Any]) -> list[str]:
        """Sentences for the confirmation page: what else deleting these records does."""
        always = [str(self.on_deleting)] if self.on_deleting else []
        return always + [sentence for warn in warners if records for sentence in warn(records)]

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        """The service decides what goes with a record, so Django's cascade would mislead."""
        records = list(objs)
        request.consequences = self.consequences(records)
        counts = {self.opts.verbose_name_plural: len(records)}
        return [str(record) for record in records], counts, set(), []

    def delete_model(self, request: Any, obj: Any) -> None:
        self.service.delete(request.actor, obj)

    @transaction.atomic
    def delete_queryset(self, request: Any, queryset: QuerySet) -> None:
        for record in queryset:
            self.service.delete(request.actor, record)

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        try:
            return super().delete_view(request, object_id, extra_context)
        except ValidationError as error:
            report_refusal(request, error)
            return HttpResponseRedirect(request.get_full_path())

    def response_action(self, request: Any, queryset: QuerySet) -> Any:
        try:
            return super().response_action(request, queryset)
        except ValidationError as error:
            report_refusal(request, error)
            return HttpResponseRedirect(request.get_full_path())


def report_refusal(request: Any, error: ValidationError) -> None:
    messages.error(request, " ".join([*error.messages, _("Nothing was changed.")]))
