"""Keeps a mailbox's access token fresh, with one refresh however many processes need it.

The lock is a lease in the grant's row, so no transaction is open during the call, and a process
that dies holds up the others only until its lease ends.
"""

import time
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import OperationalError
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from firmspace.mail.models.grant import Grant
from firmspace.mail.oauth import client
from firmspace.mail.oauth.issuers import Issuer
from firmspace.outbound.errors import CallFailed
from firmspace.outbound.secrets import reveal
from firmspace.web import waiting

if TYPE_CHECKING:
    from firmspace.mail.models import Mailbox

MARGIN = timedelta(minutes=2)  # a token must outlast connecting and logging in
LEASE = timedelta(seconds=2 * client.CALL_SECONDS)
PATIENCE = 3 * client.CALL_SECONDS  # outlasts a dead process's lease


def access_token(mailbox: "Mailbox", issuer: Issuer, refused: str = "") -> str:
    """Call it with no transaction open. It never returns the token that a server has `refused`."""
    give_up_at = time.monotonic() + PATIENCE
    # Any other error in the middle of a send would count as a mail that may have gone out.
    with suppress(OperationalError):
        while time.monotonic() < give_up_at:
            grant = _grant_of(mailbox, issuer)
            token = reveal(grant.access_token)
            if token != refused and grant.expires_at > timezone.now() + MARGIN:
                return token
            if _take_lease(grant):
                return _refresh(grant, issuer, reads=bool(mailbox.imap_host))
            if not waiting.step_aside(polls_database=True):
                break
            _wait()
    raise client.unavailable(issuer)


def _grant_of(mailbox: "Mailbox", issuer: Issuer) -> Grant:
    grants = Grant.objects.of(mailbox.company_id)
    # Its `auth` too: a mailbox that was read before a switch must not get the new issuer's token.
    grant = grants.filter(mailbox=mailbox, mailbox__auth=issuer.key).first()
    if grant is None:
        message = _("Nobody has signed in with %(provider)s for this mailbox yet.")
        raise client.repair_needed(client.SIGN_IN_NEEDED, message % {"provider": issuer.name})
    if not grant.refresh_token:
        raise client.withdrawn(issuer)
    return grant


def _row(grant: Grant) -> QuerySet[Grant]:
    """Signing in again makes a new row, which no late refresh of this one can touch."""
    return Grant.objects.of(grant.company_id).filter(pk=grant.pk)


def _take_lease(grant: Grant) -> bool:
    """Only if nobody has refreshed it since it was read."""
    now = timezone.now()
    if grant.leased_until and grant.leased_until > now:
        return False
    grant.leased_until = now + LEASE
    free = _row(grant).filter(Q(leased_until=None) | Q(leased_until__lte=now))
    unchanged = free.filter(refresh_token=grant.refresh_token, access_token=grant.access_token)
    return bool(unchanged.update(leased_until=grant.leased_until))


def _refresh(grant: Grant, issuer: Issuer, *, reads: bool) -> str:
    leased = _row(grant).filter(leased_until=grant.leased_until)
    try:
        old = reveal(grant.refresh_token)
        new = client.refresh(issuer, old, reads)
        # Even if the lease has run out: the issuer may honour no other refresh token from now on.
        _row(grant).update(
            refresh_token=new.refresh or old, access_token=new.access, expires_at=new.expires_at
        )
    except CallFailed as failure:
        if failure.code == client.SIGN_IN_NEEDED:
            leased.update(refresh_token="", access_token="")
        raise
    finally:
        leased.update(leased_until=None)
    return new.access


def _wait() -> None:
    time.sleep(0.05)
