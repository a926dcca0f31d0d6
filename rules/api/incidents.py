from django.db.models import Q, QuerySet
from pydantic import StrictBool

from firmspace.api import ApiRequest, Routes
from firmspace.api.resources import Resource
from rules.inbox import items
from rules.models import Incident


class Incidents(Resource):
    path = "incidents"
    model = Incident
    read_only = [
        *("error_class", "code", "message", "job_count", "owner_id", "open"),
        *("urgent", "outage", "rule_id", "opened_at", "closed_at"),
    ]
    types = {"job_count": int, "open": StrictBool}
    filters = ["open", "error_class", "code", "owner_id", "rule_id"]

    def rows(self, request: ApiRequest) -> QuerySet:
        incidents = items.counted_incidents_for(request.actor, request.role)
        return incidents.annotate(open=Q(closed_at__isnull=True))


def mount(routes: Routes) -> None:
    Incidents().mount(routes)
