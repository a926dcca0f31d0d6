"""Something has come in through one of the company's forms or hooks, which is its source.

The event is about no record. It has `data`, and the source's id.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from typing import Any, Self, cast

from django.db.models import QuerySet

from firmspace.companies.models import Company
from firmspace.events.catalogue import SOURCE
from firmspace.events.models import Event
from rules.actions.params import Reference
from rules.language.fields import Field
from rules.models import Rule
from rules.triggers.base import Trigger

OF_SOURCE = "@"  # `hook.received@7` names the placeholders of one source


class IntakeTrigger(Trigger):
    parameter: str  # the `Reference` among its `params` that names the source
    source_id: int | None = None

    def fields_by_source(self, company: Company) -> Mapping[int, Sequence[Field]]:
        """For each of the company's sources, what the editors offer under `data`."""
        raise NotImplementedError

    def in_words_of(self, name: str | None) -> str:
        """Completes "When …", with the name of the source unless that has been deleted."""
        raise NotImplementedError

    def in_words(self, rule: Rule) -> str:
        source = self.sources(rule.company_id).filter(pk=rule.trigger_params.get(self.parameter))
        return self.in_words_of(next(map(str, source), None))

    @property
    def sources(self) -> Callable[..., Any]:
        """Gives a company's rows."""
        return cast(Reference, self.params.base_fields[self.parameter]).rows

    def source_ids(self, company: Company) -> Iterable[int]:
        return [source.pk for source in self.sources(company)]

    def of_source(self, source_id: int) -> Self:
        narrowed = copy(self)
        narrowed.source_id = source_id
        return narrowed

    def like(self, params: Mapping[str, Any]) -> str:
        source_id = params.get(self.parameter)
        return f"{self.name}{OF_SOURCE}{source_id}" if source_id else self.name

    def is_meant_for(self, rule: Rule, event: Event) -> bool:
        """A request for a job has no source."""
        is_its_source = event.remark(SOURCE) in (None, rule.trigger_params[self.parameter])
        return is_its_source and super().is_meant_for(rule, event)

    def reports(self, company_id: int) -> QuerySet[Event]:
        return super().reports(company_id).filter(**{f"data__{SOURCE}": self.source_id or 0})

    def past_events(self, rule: Rule, start: datetime, end: datetime) -> QuerySet[Event]:
        heard = self.of_source(rule.trigger_params[self.parameter]).reports(rule.company_id)
        return heard.filter(at__range=(start, end))
