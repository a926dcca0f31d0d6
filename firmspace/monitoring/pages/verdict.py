"""Is it healthy, and if not, who must do what? Read now, so it holds even if no alert is open."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count
from django.utils.translation import gettext as _, ngettext

from firmspace.companies.models import Company, Operation
from firmspace.companies.team import Team
from firmspace.monitoring import heartbeats, readings, runbooks
from firmspace.outbound.models import Dependency
from rules.models import Incident

NAMED_INCIDENTS = 5


@dataclass(frozen=True, slots=True)
class Duty:
    what: str
    owner: object
    path: str
    action: str


def duties(company: Company, now: datetime) -> Iterator[Duty]:
    """The most pressing first."""
    operations = Team.of(company).first_of(company.operations_contact_id)
    for (_company, kind), figure in readings.breaches(readings.just(company), now).items():
        what = runbooks.finding(kind, figure)
        yield Duty(what, operations, runbooks.path_of(kind), _("Follow the runbook"))
    if heartbeats.DAILY in heartbeats.silences():
        what = _("The daily run has stopped. Have “firmspace daily” started once a day.")
        yield Duty(what, operations, "/admin/site/dailyrun/", _("See the last runs"))
    if company.operation != Operation.NORMAL:
        what = _("Jobs wait until the company's operation is set to normal again.")
        yield Duty(what, operations, "/admin/companies/company/", _("Open the settings"))
    if not settings.OUTBOUND:
        what = _("Nothing is sent until FIRMSPACE_OUTBOUND is set to “on” on the server.")
        yield Duty(what, operations, "/admin/rules/job/", _("See the jobs"))
    for topic in sorted(readings.unattended_topics(company, now)):
        what = _("Jobs have waited over an hour for the external worker of “%(topic)s”.")
        yield Duty(what % {"topic": topic}, operations, "/admin/rules/job/", _("See the jobs"))

    incidents = Incident.objects.of(company).filter(closed_at=None)
    unreported = Dependency.objects.of(company).filter(state__in=Dependency.NOT_WORKING)
    reported = incidents.exclude(dependency=None).values("dependency")
    for dependency in unreported.exclude(pk__in=reported)[:NAMED_INCIDENTS]:
        what = _("“%(name)s” needs attention.") % {"name": dependency}
        yield Duty(what, operations, "/admin/", _("Test the connection"))
    first = incidents.select_related("owner").order_by("-urgent", "pk")[:NAMED_INCIDENTS]
    for incident in first:
        yield Duty(incident.message, incident.owner, incident.get_absolute_url(), _("Resolve it"))
    rest = incidents.exclude(pk__in=[incident.pk for incident in first])
    for name, email, count in rest.values_list("owner__name", "owner__email").annotate(Count("pk")):
        what = ngettext(
            "%(count)d more incident is open.", "%(count)d more incidents are open.", count
        )
        yield Duty(what % {"count": count}, name or email, "/inbox/", _("Open the inbox"))
