"""The inbox: all that waits for a person, one item for each cause."""

from django.http import HttpResponse
from django.shortcuts import render

from firmspace.companies.models import Role
from firmspace.web.access import MemberRequest, requires
from firmspace.web.paging import page_of
from rules.inbox import items
from rules.models import Review

PAGE_SIZE = 25  # also of an incident's jobs, and of a rule's approvals


@requires(Role.MEMBER)
def inbox(request: MemberRequest, closed: bool = False) -> HttpResponse:
    actor, role = request.actor, request.member.role
    incidents = items.counted_incidents_for(actor, role).filter(closed_at__isnull=not closed)
    order = ["-closed_at", "-pk"] if closed else ["-urgent", "opened_at", "pk"]
    incidents = incidents.select_related("owner", "rule", "dependency").order_by(*order)
    context: dict[str, object] = {
        "closed": closed,
        "incidents": page_of(request, incidents, size=PAGE_SIZE),
    }
    if not closed:
        groups = page_of(request, items.review_groups(actor, role), "approvals", PAGE_SIZE)
        for group in groups:
            group["why"] = Review.Reason(group["reason"]).label
        context["groups"] = groups
    return render(request, "inbox/inbox.html", context)
