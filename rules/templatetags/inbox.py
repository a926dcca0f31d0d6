"""The inbox's part of other pages."""

from collections.abc import Iterable, Sequence

from django import template

from firmspace.web.access import MemberRequest
from rules.inbox import deliveries
from rules.inbox.banners import Banner, banners_for
from rules.inbox.items import count_open
from rules.models import Job

register = template.Library()


@register.simple_tag
def inbox_count(request: MemberRequest) -> int:
    return count_open(request.actor, request.member.role)


@register.simple_tag
def current_banners(request: MemberRequest) -> Iterable[Banner]:
    return list(banners_for(request.company))


@register.simple_tag
def with_deliveries(request: MemberRequest, jobs: Sequence[Job]) -> list[tuple[Job, Job | None]]:
    """Each with the job that delivers the mail that it has queued."""
    found = deliveries.by_step(request.company, jobs)
    return [(job, found.get(job.pk)) for job in jobs]


@register.simple_tag
def delivery_of(request: MemberRequest, job: Job) -> Job | None:
    return deliveries.by_step(request.company, [job]).get(job.pk)
