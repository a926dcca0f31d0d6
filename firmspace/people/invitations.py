"""Joining a company by a link.

The inviter sees the link too, so it proves nothing about the address. It therefore never opens
or changes an existing account, and an account made from it counts as unconfirmed.
"""

import secrets
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import IntegrityError, transaction
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.companies.models import Invitation, Member, User
from firmspace.companies.tokens import digest_of
from firmspace.core.actor import Actor
from firmspace.core.validation import conflict
from firmspace.outbound import system_mail
from firmspace.people.members import lock_team, managing, members, open_invitations

LIFETIME = timedelta(days=7)


def invite(actor: Actor, email: str, role: str) -> tuple[Invitation, str]:
    """Returns the link as well, which cannot be had again. It replaces an earlier one."""
    email, secret = email.strip().lower(), secrets.token_urlsafe(32)
    with managing(actor) as owner:
        if Member.objects.of(actor.company).filter(user__email=email).exists():
            message = _("This person is already in the team. If deactivated, reactivate them.")
            raise conflict("email", message, "already_member")
        open_invitations.withdraw(actor, email=email)
        invitation = open_invitations.create(
            actor,
            email=email,
            role=role,
            digest=digest_of(secret),
            inviter_id=owner.user_id,
            expires_at=timezone.now() + LIFETIME,
        )
    return invitation, settings.PUBLIC_URL + reverse("invitation", args=[secret])


def mail(invitation: Invitation, link: str) -> None:
    with invitation.company.locale():
        subject = _("Join %(company)s on Firmspace") % {"company": invitation.company}
        body = render_to_string("people/invitation.txt", {"invitation": invitation, "link": link})
        system_mail.send([invitation.email], subject, body)


def revoke(actor: Actor, invitation: Invitation) -> None:
    with managing(actor):
        open_invitations.delete(actor, invitation)


def find(secret: str) -> Invitation | None:
    rows = Invitation.across_companies.filter(expires_at__gt=timezone.now())
    return rows.select_related("company", "inviter").filter(digest=digest_of(secret)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """`user` is either logged in, or new and not saved yet."""
    team = lock_team(invitation.company)
    # Past the service, or the audit trail would show it as withdrawn. It shows the new member.
    rows = Invitation.objects.of(invitation.company).filter(pk=invitation.pk, email=user.email)
    deleted, _kinds = rows.filter(expires_at__gt=timezone.now()).delete()
    if not deleted:
        raise conflict(NON_FIELD_ERRORS, _("This invitation is no longer valid."), "used")
    if user.pk is None:
        user.email_confirmed = False
        try:
            user.save()
        except IntegrityError as error:
            message = _("There is already an account with this address. Log in first.")
            raise conflict(NON_FIELD_ERRORS, message, "taken") from error
    if all(member.user_id != user.pk for member in team):
        members.admit(Actor(invitation.company, user), invitation.role)
