"""Another system has posted a body to one of the company's hooks."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.events import catalogue
from firmspace.events.models import Event
from firmspace.intake.models import Hook
from rules.actions.params import Params, Reference
from rules.language.fields import Field
from rules.language.samples import sample_fields
from rules.triggers.intake.base import IntakeTrigger

SAMPLES = 5  # the latest bodies, whose paths are offered


def _hooks_of(company: Company) -> QuerySet[Hook]:
    return Hook.objects.of(company).order_by("name")


def fields_of(hook: Hook) -> list[Field]:
    latest = hook.calls.exclude(event=None).order_by("-pk")[:SAMPLES]
    events = latest.values_list("event__data", flat=True)
    return sample_fields("data", (data.get("data", {}) for data in events))  # or it was erased


class HookParams(Params):
    hook_id = Reference(_hooks_of, "unknown_hook", label=_("Hook"))


class HookReceived(IntakeTrigger):
    params = HookParams
    parameter = "hook_id"

    def in_words_of(self, name: str | None) -> str:
        if name is None:
            return gettext("a hook that has been deleted is called")
        return gettext("the hook “%(name)s” is called") % {"name": name}

    def fields_by_source(self, company: Company) -> Mapping[int, Sequence[Field]]:
        return {hook.pk: fields_of(hook) for hook in _hooks_of(company)}

    def reports(self, company_id: int) -> QuerySet[Event]:
        """By an index, since bodies are large."""
        return Event.objects.of(company_id).filter(hook_call__hook=self.source_id or 0)


HOOK_RECEIVED = HookReceived.of(catalogue.HOOK_RECEIVED)
