"""The buttons of manual rules, for the pages about deals and contacts."""

from typing import Any
from uuid import uuid4

from django import template
from django.urls import reverse

from firmspace.web.access import MemberRequest
from rules.triggers.manual import startable

register = template.Library()


@register.simple_tag
def rule_buttons(request: MemberRequest, kind: str, stage_id: int | None = None) -> dict[str, Any]:
    """`page` names this showing of the page: each of its buttons starts a rule once."""
    rules = startable(request.company, kind, stage_id)
    return {"rules": rules, "url": reverse(f"start_for_{kind}s"), "page": uuid4().hex}
