"""What the pages around the rule form have in common."""

from typing import Any, cast

from django.template.response import TemplateResponse

from firmspace.web.admin import site
from rules.models import Rule


def rule_at(request: Any, pk: object) -> Rule:
    rules: Any = site.get_model_admin(Rule)
    return cast(Rule, rules.get_object_or_404(request, pk))


def page(request: Any, template: str, title: str, **context: Any) -> TemplateResponse:
    context |= site.each_context(request) | {"title": title, "opts": Rule._meta}
    return TemplateResponse(request, f"admin/rules/rule/{template}.html", context)
