"""Opens and clears alerts. Any number of processes may: only the one that wins the row tells."""

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from firmspace.companies.models import Company, User
from firmspace.companies.team import Team
from firmspace.core.actor import Actor
from firmspace.crm.services import notifications
from firmspace.monitoring import readings, runbooks
from firmspace.monitoring.models import Alert
from firmspace.outbound import system_mail
from firmspace.people.notification_mail import STALE_AFTER


def watch_rates(only: Company | None = None) -> dict[str, int]:
    now, companies = timezone.now(), readings.just(only) if only else Company.objects.all()
    alerts = Alert.across_companies.filter(company__in=companies).select_related("company")
    # Read before the rates, or an older reading could clear what another process has just opened.
    standing = {(alert.company_id, alert.kind): alert for alert in alerts.filter(cleared_at=None)}
    breaches = readings.breaches(companies, now)
    opened = sum(_open(*key, figure) for key, figure in breaches.items() if key not in standing)
    cleared = sum(_clear(alert) for key, alert in standing.items() if key not in breaches)
    if system_mail.available():
        unmailed = Q(cleared_at=None, mailed=Alert.Mailed.NOTHING) | Q(
            cleared_at__gt=now - STALE_AFTER, mailed__lt=Alert.Mailed.CLEARING
        )
        for alert in alerts.filter(unmailed).order_by("pk"):
            try:
                _mail(alert)
            except system_mail.Unreachable:
                break  # the others would wait for the same timeout
            except system_mail.NotConfirmed:
                continue  # it is logged, and concerns this mail alone
    return {"alerts_opened": opened, "alerts_cleared": cleared}


@transaction.atomic
def _open(company_id: int, kind: str, figure: int) -> bool:
    alert, is_ours = Alert.across_companies.get_or_create(
        company_id=company_id, kind=kind, cleared_at=None, defaults={"figure": figure}
    )
    if is_ours:
        _notify(alert, cleared=False)
    return is_ours


@transaction.atomic
def _clear(alert: Alert) -> int:
    row = Alert.across_companies.filter(pk=alert.pk, cleared_at=None)
    if is_ours := row.update(cleared_at=timezone.now()):
        _notify(alert, cleared=True)
    return is_ours


def _contact(company: Company) -> User:
    return Team.of(company).first_of(company.operations_contact_id)


def _words(alert: Alert, *, cleared: bool) -> tuple[str, str]:
    """A headline and a sentence."""
    name = {"name": alert.get_kind_display()}
    if cleared:
        return _("Cleared: %(name)s") % name, _("It is back within its limit.")
    return _("Alert: %(name)s") % name, runbooks.finding(alert.kind, alert.figure)


def _notify(alert: Alert, *, cleared: bool) -> None:
    with alert.company.locale():
        notifications.create(
            Actor(alert.company),
            user=_contact(alert.company),
            body=". ".join(_words(alert, cleared=cleared)),
            link=runbooks.path_of(alert.kind),
            mail_claim="alert",  # it has a mail of its own
        )


def _mail(alert: Alert) -> None:
    """Claimed before the call, and given back only if surely nothing was sent."""
    rows = Alert.across_companies.filter(pk=alert.pk)
    if not rows.filter(mailed=alert.mailed).update(mailed=F("mailed") + 1):
        return
    contact = _contact(alert.company)
    with translation.override(contact.language or alert.company.language):
        headline, sentence = _words(alert, cleared=alert.mailed == Alert.Mailed.OPENING)
        url = settings.PUBLIC_URL + runbooks.path_of(alert.kind)
        body = "\n\n".join([sentence, _("The runbook for this alert: %(url)s") % {"url": url}])
    try:
        system_mail.send([contact.email], f"[{alert.company}] {headline}", body)
    except system_mail.NotSent:
        rows.filter(mailed=alert.mailed + 1).update(mailed=alert.mailed)
        raise
