"""The pages under /team/: members, invitations and API tokens."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from firmspace.companies import tokens
from firmspace.companies.models import Invitation, Member, Role, Token
from firmspace.outbound import system_mail
from firmspace.people import invitations, members
from firmspace.people.forms import InviteForm, SuccessorForm, TokenForm
from firmspace.people.handover import work_of
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.forms import refusals_as_messages, refusals_shown_in, submitted
from firmspace.web.resubmission import carried_out
from firmspace.web.retelling import retold


@never_cache
@requires(Role.OWNER)
def team(request: MemberRequest) -> HttpResponse:
    form, link = InviteForm(submitted(request)), ""
    if form.is_valid():
        with refusals_shown_in(form):
            # Answered without a redirect, which would have to store the link to show it.
            link, form = _invite(request, **form.cleaned_data), InviteForm()
    people = Member.objects.of(request.company).select_related("user")
    context = {
        "form": form,
        "link": link,
        "roles": Role.choices,
        "members": people.order_by("-active", "user__name", "user__email"),
        "invitations": Invitation.objects.of(request.company).order_by("email"),
    }
    page = render(request, "people/team.html", context)
    return carried_out(page) if link else page


def _invite(request: MemberRequest, email: str, role: str) -> str:
    invitation, link = invitations.invite(request.actor, email, role)
    try:
        invitations.mail(invitation, link)
        messages.success(request, _("The invitation was mailed to %(email)s.") % {"email": email})
    except system_mail.NotConfirmed as failure:
        text = _("%(reason)s Pass the link on to %(email)s yourself.")
        messages.warning(request, text % {"reason": retold(str(failure)), "email": email})
    return link


@require_POST
@requires(Role.OWNER)
def revoke_invitation(request: MemberRequest, pk: int) -> HttpResponse:
    invitation = own_record(request, Invitation, pk)
    invitations.revoke(request.actor, invitation)
    messages.success(request, _("The link for %(email)s no longer works.") % {"email": invitation})
    return redirect("team")


@require_POST
@requires(Role.OWNER)
def change_role(request: MemberRequest, pk: int) -> HttpResponse:
    member = own_record(request, Member, pk, "user")
    with refusals_as_messages(request):
        members.change_role(request.actor, member, request.POST.get("role", ""))
        messages.success(request, _("The role of %(name)s is saved.") % {"name": member})
    request.member.refresh_from_db(fields=["role"])
    return redirect("team" if request.member.is_owner else "profile")


@requires(Role.OWNER)
def deactivate(request: MemberRequest, pk: int) -> HttpResponse:
    member = own_record(request, Member, pk, "user")
    form = SuccessorForm(member, submitted(request))
    if form.is_valid():
        successor = form.cleaned_data["successor"]
        with refusals_shown_in(form):
            for rule in members.deactivate(request.actor, member, successor):
                text = _("The rule “%(rule)s” has a fault, and still names %(name)s. Mend it.")
                messages.warning(request, text % {"rule": rule, "name": member})
            text = _("%(name)s is deactivated, and %(successor)s has taken over.")
            messages.success(request, text % {"name": member, "successor": successor})
            return redirect("/" if member == request.member else "team")
    context = {"form": form, "leaver": member, "work": work_of(request.company, member.user)}
    return render(request, "people/deactivate.html", context)


@require_POST
@requires(Role.OWNER)
def reactivate(request: MemberRequest, pk: int) -> HttpResponse:
    member = own_record(request, Member, pk, "user")
    members.reactivate(request.actor, member)
    messages.success(request, _("%(name)s has access again.") % {"name": member})
    return redirect("team")


@never_cache
@requires(Role.ADMIN)
def api_tokens(request: MemberRequest) -> HttpResponse:
    form, secret = TokenForm(submitted(request)), ""
    if form.is_valid():
        with refusals_shown_in(form):
            secret = tokens.issue(request.company, request.user, **form.cleaned_data)
            form = TokenForm()
    rows = Token.objects.of(request.company).filter(revoked_at=None).select_related("user")
    context = {"form": form, "secret": secret, "tokens": rows.order_by("-pk")}
    page = render(request, "people/tokens.html", context)
    return carried_out(page) if secret else page


@require_POST
@requires(Role.ADMIN)
def revoke_token(request: MemberRequest, pk: int) -> HttpResponse:
    rows = Token.objects.of(request.company).filter(pk=pk)
    token = get_object_or_404(rows)
    tokens.revoke(rows, request.user)
    messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token})
    return redirect("tokens")
