"""Nothing sets it off but a person's button, or a program's request for a job."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.events.catalogue import CONTACT_CREATED, DEAL_CREATED
from firmspace.events.models import Event
from rules.actions.params import Params
from rules.models import Mode, Rule
from rules.triggers.base import REQUEST, Trigger

LIKE = {"deal": DEAL_CREATED.name, "contact": CONTACT_CREATED.name}  # by kind of record


class ManualParams(Params):
    on = forms.ChoiceField(
        label=_("Button for"), choices=[("deal", _("deals")), ("contact", _("contacts"))]
    )


class Manual(Trigger):
    params = ManualParams
    is_asked_for = True

    def in_words(self, rule: Rule) -> str:
        if rule.trigger_params["on"] == "deal":
            return gettext("someone starts it for a deal")
        return gettext("someone starts it for a contact")

    def like(self, params: Mapping[str, Any]) -> str:
        return LIKE.get(params.get("on", ""), DEAL_CREATED.name)

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        return event.subject_type == rule.trigger_params["on"] and super().is_meant_for(rule, event)

    def past_events(self, rule: Rule, start: datetime, end: datetime) -> QuerySet[Event]:
        events = super().past_events(rule, start, end)
        return events.filter(**{f"data__{REQUEST}__rule_id": rule.pk or 0})


MANUAL = Manual("manual", _("someone presses its button"), DEAL_CREATED.groups)


def startable(company: Company, kind: str, stage_id: int | None = None) -> list[Rule]:
    """The rules that have a button for a deal or a contact; with a stage, for a deal in that."""
    rules = Rule.listed(company).filter(trigger=MANUAL.name, replaced_by=None)
    return [
        rule
        for rule in rules.exclude(mode=Mode.OFF).order_by("name", "pk")
        if rule.trigger_params["on"] == kind and (not stage_id or rule.stage_id in (None, stage_id))
    ]
