"""Which company a request works in, and what its person may do there."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.signals import user_logged_in
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.dispatch import receiver
from django.http import Http404, HttpRequest, HttpResponseBase
from django.middleware.csrf import rotate_token
from django.shortcuts import get_object_or_404, render
from django.utils import timezone, translation
from django.views.csrf import csrf_failure
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from firmspace.companies.models import Company, Member, Role, User
from firmspace.core import tracing
from firmspace.core.actor import Actor
from firmspace.core.scoping import CompanyOwned

SESSION_COMPANY = "company_id"
R = TypeVar("R", bound=CompanyOwned)


class MemberRequest(HttpRequest):
    """A request that has passed `requires`."""

    user: User
    member: Member
    memberships: list[Member]
    company: Company
    actor: Actor
    htmx: HtmxDetails


class MembershipMiddleware:
    """Reads the membership on every request, so that a deactivation holds at once."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, http_request: HttpRequest) -> HttpResponseBase:
        request = cast(MemberRequest, http_request)
        request.memberships = _memberships(request)
        if not request.memberships:
            return self.get_response(request)
        chosen = request.session.get(SESSION_COMPANY)
        request.member = next(
            (m for m in request.memberships if m.company_id == chosen), request.memberships[0]
        )
        request.company = request.member.company
        request.actor = Actor(request.company, request.user, trace_id=tracing.of_request(request))
        request.LANGUAGE_CODE = request.user.language or request.company.language
        translation.activate(request.LANGUAGE_CODE)
        if chosen not in (None, request.company.pk):  # the person was deactivated there
            work_in(request, request.company.pk)
            if request.method == "POST":
                return csrf_failure(request)
        if request.headers.get("X-Company") not in (None, str(request.company.pk)):
            return HttpResponseClientRefresh()  # or one company's rows would fill another's page
        with timezone.override(request.company.zone):
            return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        """A record can be deleted between a view finding it and its service locking it."""
        if request.method == "POST" and isinstance(error, ObjectDoesNotExist):
            raise Http404 from error


def work_in(request: HttpRequest, company_id: int) -> None:
    """Forms that are open in other tabs expire, or they would save into this company."""
    request.session[SESSION_COMPANY] = company_id
    rotate_token(request)


@receiver(user_logged_in)
def _start_in_first_company(request: HttpRequest, user: User, **_: Any) -> None:
    if first := user.memberships.filter(active=True).order_by("pk").first():
        work_in(request, first.company_id)


def _memberships(request: HttpRequest) -> list[Member]:
    if not request.user.is_authenticated:
        return []
    rows = request.user.memberships.filter(active=True)
    return list(rows.select_related("company").order_by("pk"))


def own_record(request: MemberRequest, model: type[R], pk: int, *joined: str) -> R:
    """Another company's is as missing as one that never was."""
    rows = model.objects.of(request.company)
    return get_object_or_404(rows.select_related(*joined) if joined else rows, pk=pk)


def holds(request: HttpRequest, role: Role) -> bool:
    member: Member | None = getattr(request, "member", None)
    return member is not None and member.has_role(role)


View = Callable[..., HttpResponseBase]


def requires(role: Role) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if not hasattr(request, "member"):
                return render(request, "people/no_company.html", status=403)
            if not holds(request, role):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return guarded

    return decorate
