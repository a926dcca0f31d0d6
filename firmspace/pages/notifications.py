from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.crm.models import Notification
from firmspace.crm.services import notifications
from firmspace.web.access import MemberRequest, requires
from firmspace.web.forms import back
from firmspace.web.paging import page_of

READ_AT_ONCE = 500  # a transaction


def _mine(request: MemberRequest) -> QuerySet[Notification]:
    return Notification.objects.of(request.company).filter(user=request.user)


@requires(Role.MEMBER)
def listing(request: MemberRequest) -> HttpResponse:
    rows = _mine(request).order_by("-pk")
    context = {"newest_unread": rows.filter(read=False).first(), "page": page_of(request, rows)}
    return render(request, "notifications/list.html", context)


@requires(Role.MEMBER)
@require_POST
def read(request: MemberRequest, pk: int) -> HttpResponse:
    notifications.update(request.actor, get_object_or_404(_mine(request), pk=pk), read=True)
    return back(request, "/notifications/")


@requires(Role.MEMBER)
@require_POST
def read_all(request: MemberRequest, newest: int) -> HttpResponse:
    """Up to the newest that the page showed: one that came later has not been seen."""
    unread = _mine(request).filter(read=False, pk__lte=newest).values_list("pk", flat=True)
    while ids := list(unread[:READ_AT_ONCE]):
        notifications.update_all([(request.actor, pk, {"read": True}) for pk in ids])
    return redirect("notifications")
