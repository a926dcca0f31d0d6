"""What the pages around the rule form have in common."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from firmspace.web.admin import site
from rules.models import Rule


def rule_at(request: Any, pk: object) -> Rule:
    """`pk` is whatever the address holds."""
    rule: Rule | None = site.get_model_admin(Rule).get_object(request, str(pk))
    if rule is None:
        raise Http404
    return rule


def page(request: Any, template: str, title: str, **context: Any) -> TemplateResponse:
    context |= site.each_context(request) | {"title": title, "opts": Rule._meta}
    return TemplateResponse(request, f"admin/rules/rule/{template}.html", context)


def report_refusal(request: Any, error: ValidationError) -> None:
    messages.error(request, " ".join([*error.messages, _("Nothing was changed.")]))
