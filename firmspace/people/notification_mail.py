"""Mails people their unread notifications, if they have asked for that. Each goes at most once."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.translation import ngettext

from firmspace.companies.models import Company, Member
from firmspace.crm.models import Notification
from firmspace.outbound import system_mail
from rules.engine.queue.lanes import may_send

QUOTED = 30  # in one mail; any more are only counted
STALE_AFTER = timedelta(days=2)


def mail_notifications(only: Company | None = None) -> None:
    if not system_mail.available():
        return
    unmailed = Notification.across_companies.filter(
        mail_claim="", read=False, created_at__gt=timezone.now() - STALE_AFTER
    )
    members = Member.objects.of_one_or_all(only).filter(active=True, mail_notifications=True)
    has_news = Exists(_theirs(unmailed, *map(OuterRef, ("company", "user", "mail_since"))))
    for member in members.filter(has_news).select_related("company", "user").order_by("pk"):
        if may_send(member.company):
            news = _theirs(unmailed, member.company, member.user, member.mail_since)
            try:
                _claim_and_send(member, news)
            except system_mail.Unreachable:
                return  # everyone else would wait for the same timeout
            except system_mail.NotConfirmed:
                continue  # it is logged, and concerns this mail alone


def _theirs(rows: QuerySet, company: object, user: object, since: object) -> QuerySet:
    return rows.filter(company=company, user=user, created_at__gte=since)


def _claim_and_send(member: Member, news: QuerySet[Notification]) -> None:
    """The claim commits before the call, and is given back only if surely nothing was sent."""
    claim = secrets.token_hex(16)
    if not (count := news.update(mail_claim=claim)):
        return
    claimed = Notification.objects.of(member.company).filter(user=member.user, mail_claim=claim)
    quoted = list(claimed.order_by("pk")[:QUOTED])
    context = {"notifications": quoted, "more": count - len(quoted), "site": settings.PUBLIC_URL}
    with translation.override(member.user.language or member.company.language):
        subject = ngettext(
            "%(company)s: %(count)d new notification",
            "%(company)s: %(count)d new notifications",
            count,
        ) % {"company": member.company, "count": count}
        body = render_to_string("notifications/mail.txt", context)
    try:
        system_mail.send([member.user.email], subject, body)
    except system_mail.NotSent:
        claimed.update(mail_claim="")
        raise
