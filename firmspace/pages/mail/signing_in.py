"""The way to the issuer and back, for the admin's pages and for a member's own."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from firmspace.companies.models import Role
from firmspace.crm.validators import validate_address
from firmspace.mail.models import Mailbox
from firmspace.mail.oauth import signing_in
from firmspace.mail.oauth.issuers import issuers
from firmspace.mail.oauth.signing_in import SignIn
from firmspace.mail.services import mailboxes
from firmspace.outbound.errors import CallFailed
from firmspace.web.access import MemberRequest, requires


def depart(request: MemberRequest, mailbox: Mailbox | None, *, is_own: bool) -> HttpResponse:
    """Answers the form in mail/sign_in.html. The caller has checked who may."""
    if (issuer := issuers().get(request.POST.get("provider", ""))) is None:
        raise Http404
    may_be_shared = not (is_own or mailbox)
    sign_in = SignIn(
        issuer.key,
        request.company.pk,
        reads=bool(request.POST.get("read_inbox")),
        is_own=is_own,
        mailbox_id=mailbox.pk if mailbox else None,
        shared_address=request.POST.get("shared_address", "").strip() if may_be_shared else "",
    )
    try:
        if sign_in.shared_address:
            _check_shared(sign_in)
        url = signing_in.begin(request.session, sign_in, mailbox.login_name if mailbox else "")
    except (ValidationError, CallFailed) as error:
        return _back(request, sign_in, error)
    # Not a redirect: `form-action` would have to name each site that the issuer sends people on
    # to, such as their own company's login server.
    response = render(request, "mail/departing.html", {"url": url, "issuer": issuer})
    response["Refresh"] = f"0; url={url}"
    return response


@require_GET
@never_cache
@requires(Role.MEMBER)
def arrive(request: MemberRequest) -> HttpResponse:
    sign_in = signing_in.resume(request.session, request.GET.get("state", ""))
    if sign_in is None or sign_in.company_id != request.company.pk:
        messages.error(request, signing_in.expired())
        return redirect("/")
    if not (sign_in.is_own or request.member.is_admin):
        raise PermissionDenied
    try:
        mailbox = signing_in.finish(request.actor, sign_in, request.GET.dict())
    except ValidationError as error:
        return _back(request, sign_in, error)
    test_and_tell(request, mailbox)
    return redirect(mailbox.settings_path)


def test_and_tell(request: MemberRequest, mailbox: Mailbox) -> None:
    try:
        mailboxes.test(mailbox)
    except CallFailed as failure:
        messages.error(request, failure.message)
    else:
        message = _("%(address)s is connected and has passed its test. No e-mail was sent.")
        messages.success(request, message % {"address": mailbox})


def _check_shared(sign_in: SignIn) -> None:
    validate_address(sign_in.shared_address)
    if not sign_in.issuer.has_shared_mailboxes:
        message = _("%(provider)s has no shared mailboxes. Sign in as the mailbox itself.")
        raise ValidationError(message % {"provider": sign_in.issuer.name})


def _back(
    request: MemberRequest, sign_in: SignIn, error: ValidationError | CallFailed
) -> HttpResponse:
    reasons = error.messages if isinstance(error, ValidationError) else [error.message]
    messages.error(request, " ".join([*map(str, reasons), _("Nothing was changed.")]))
    if sign_in.is_own:
        return redirect("own_mailbox")
    if sign_in.mailbox_id:
        return redirect("admin:mail_mailbox_change", sign_in.mailbox_id)
    return redirect("admin:mail_mailbox_add")
