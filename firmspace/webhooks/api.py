from typing import Any

from firmspace.api import ApiRequest
from firmspace.api.resources import Resource
from firmspace.outbound.api import routes_for
from firmspace.outbound.secrets import reveal
from firmspace.webhooks.services import endpoints, sources


class Signing(Resource):
    shown_once = ["secret"]
    description = "The `secret` that signs the calls is in the reply to POST, and nowhere else."

    def create(self, request: ApiRequest, values: dict[str, Any]) -> Any:
        record = super().create(request, values)
        record.secret = reveal(record.secret)
        return record


class EndpointResource(Signing):
    path = "webhook-endpoints"
    service = endpoints
    fields = ["url", "name", "deduplicates"]
    read_only = ["dependency.state"]


class SourceResource(Signing):
    path = "event-sources"
    service = sources
    fields = ["name"]
    read_only = ["url"]
    types = {"url": str}


routes = routes_for(endpoints)
EndpointResource().mount(routes)
SourceResource().mount(routes)
