"""Where a member connects the mailbox that rules send from in their name."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.mail.models import Mailbox
from firmspace.mail.oauth.issuers import registered
from firmspace.mail.services import mailboxes
from firmspace.pages.forms.mailbox import OwnLoginForm, OwnMailboxForm
from firmspace.pages.mail.signing_in import depart, test_and_tell
from firmspace.web.access import MemberRequest, requires


def _theirs(request: MemberRequest) -> Mailbox | None:
    rows = Mailbox.objects.of(request.company).filter(user=request.user)
    return rows.select_related("dependency", "cursor", "grant").first()


def _theirs_or_404(request: MemberRequest) -> Mailbox:
    if (mailbox := _theirs(request)) is None:
        raise Http404
    return mailbox


@requires(Role.MEMBER)
def page(request: MemberRequest) -> HttpResponse:
    form = None
    if mailbox := _theirs(request):
        form = OwnMailboxForm(request, instance=mailbox)
        if form.submit():
            messages.success(request, _("Your mailbox is saved."))
            return redirect("own_mailbox")
    context = {"mailbox": mailbox, "form": form, "issuers": registered()}
    return render(request, "mail/own/page.html", context)


@require_POST
@requires(Role.MEMBER)
def sign_in(request: MemberRequest) -> HttpResponse:
    return depart(request, _theirs(request), is_own=True)


@requires(Role.MEMBER)
def with_password(request: MemberRequest) -> HttpResponse:
    form = OwnLoginForm(request, instance=_theirs(request))
    if mailbox := form.submit(user=request.user, auth=Mailbox.Auth.PASSWORD):
        test_and_tell(request, mailbox)
        return redirect("own_mailbox")
    return render(request, "mail/own/password.html", {"form": form})


@require_POST
@requires(Role.MEMBER)
def test(request: MemberRequest) -> HttpResponse:
    test_and_tell(request, _theirs_or_404(request))
    return redirect("own_mailbox")


@requires(Role.MEMBER)
def disconnect(request: MemberRequest) -> HttpResponse:
    mailbox = _theirs_or_404(request)
    if request.method != "POST":
        return render(request, "mail/own/disconnect.html", {"mailbox": mailbox})
    mailboxes.delete(request.actor, mailbox)
    messages.success(request, _("%(address)s is disconnected.") % {"address": mailbox})
    return redirect("own_mailbox")
