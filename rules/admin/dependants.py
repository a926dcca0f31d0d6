"""Warns, wherever the admin deletes something, about the rules that name it."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from firmspace.crm.models import Stage
from firmspace.web.admin import warners
from rules.actions import ACTIONS
from rules.actions.params import Reference
from rules.models import Rule


def affected_rules(records: Sequence[Any]) -> Iterator[str]:
    model, company = type(records[0]), records[0].company
    names = {record.pk: str(record) for record in records}
    references = {
        (action.name, parameter)
        for action in ACTIONS.values()
        for parameter, field in action.params.base_fields.items()
        if isinstance(field, Reference) and getattr(field.rows(company), "model", None) is model
    }
    for rule in Rule.listed(company).order_by("name"):
        if model is Stage and rule.stage_id in names:
            message = _("The rule “%(rule)s” is bound to “%(name)s”, and will match nothing.")
            yield message % {"rule": rule, "name": names[rule.stage_id]}
        if model is Rule and rule.follows_id in names and rule.pk not in names:
            message = _("The rule “%(rule)s” follows “%(name)s”, and will get no more jobs.")
            yield message % {"rule": rule, "name": names[rule.follows_id]}
        for parameter, value in rule.params.items():
            if (rule.action, parameter) in references and value in names:
                message = _("The rule “%(rule)s” needs “%(name)s”, and will fail without it.")
                yield message % {"rule": rule, "name": names[value]}


warners.append(affected_rules)
