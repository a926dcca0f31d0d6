"""The inbox's part of every page."""

from collections.abc import Iterable

from django import template

from firmspace.web.access import MemberRequest
from rules.inbox.banners import Banner, banners_for
from rules.inbox.items import count_open

register = template.Library()


@register.simple_tag
def inbox_count(request: MemberRequest) -> int:
    return count_open(request.actor, request.member.role)


@register.simple_tag
def current_banners(request: MemberRequest) -> Iterable[Banner]:
    return list(banners_for(request.company))
