from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from firmspace.companies import tokens
from firmspace.companies.models import Role, Token
from firmspace.people.forms import TokenForm
from firmspace.web.access import MemberRequest, requires
from firmspace.web.forms import submitted
from firmspace.web.record_forms import refusals_shown_in


@never_cache
@requires(Role.ADMIN)
def overview(request: MemberRequest) -> HttpResponse:
    form, secret = TokenForm(submitted(request)), ""
    if form.is_valid():
        with refusals_shown_in(form):
            secret = tokens.issue(request.company, request.user, **form.cleaned_data)
            form = TokenForm()
    rows = Token.objects.of(request.company).filter(revoked_at=None).select_related("user")
    context = {"form": form, "secret": secret, "tokens": rows.order_by("-pk")}
    return render(request, "people/tokens.html", context)


@require_POST
@requires(Role.ADMIN)
def revoke(request: MemberRequest, pk: int) -> HttpResponse:
    rows = Token.objects.of(request.company).filter(pk=pk)
    token = get_object_or_404(rows)
    tokens.revoke(rows, request.user)
    messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token})
    return redirect("tokens")
