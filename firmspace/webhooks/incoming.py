"""`POST /events`, for a token or for a source's Standard Webhooks signature."""

from typing import Any

from ninja import Status
from pydantic import BaseModel
from standardwebhooks import Webhook, WebhookVerificationError

from firmspace.api import ApiRequest, Problem, Routes
from firmspace.api.access import admit, count_request
from firmspace.api.bodies import check_size
from firmspace.companies.models import Role
from firmspace.core import tracing
from firmspace.core.actor import Actor
from firmspace.core.ids import as_id
from firmspace.outbound.errors import CallFailed
from firmspace.outbound.secrets import reveal
from firmspace.webhooks import cloudevents, intake
from firmspace.webhooks.models import Source

_DESCRIBED = {
    "requestBody": {
        "required": True,
        "content": {cloudevents.STRUCTURED: {"schema": cloudevents.CloudEvent.model_json_schema()}},
    }
}


class Reception(BaseModel):
    duplicate: bool


def _admit_token_or_source(request: ApiRequest, scope: str, role: Role) -> None:
    if "source_id" not in request.GET:
        admit(request, scope, role)
        return
    check_size(request)
    source = _signer(request)
    count_request(f"source:{source.pk}")
    request.META["firmspace.source"], request.company = source.name, source.company
    request.actor = Actor(source.company, trace_id=tracing.of_request(request))


def _signer(request: ApiRequest) -> Source:
    """One refusal for all causes, so that it does not tell which sources exist."""
    message = (
        "The signature does not fit this source and body, "
        "or webhook-timestamp is more than five minutes off."
    )
    refused, pk = Problem(401, message, code="bad_signature"), as_id(request.GET["source_id"])
    try:
        source = Source.across_companies.select_related("company").get(pk=pk)
        Webhook(reveal(source.secret)).verify(request.body, dict(request.headers), json_parse=False)
    except (Source.DoesNotExist, WebhookVerificationError, ValueError, OverflowError):
        raise refused from None
    except CallFailed as lost_key:
        raise Problem(503, lost_key.message, code=lost_key.code) from None
    return source


routes = Routes("events", writers=Role.MEMBER, door=_admit_token_or_source)


@routes.post("/events", response={202: Reception, 200: Reception}, openapi_extra=_DESCRIBED)
def receive_event(request: ApiRequest) -> Any:
    """A CloudEvent, in structured or binary mode: 202 if new, 200 if its source and id are known.

    An event source needs no token. It sends to its own `url`, with a Standard Webhooks signature.
    """
    event, signer = cloudevents.read(request), request.META.get("firmspace.source")
    if signer not in (None, event.source):
        message = f"This secret signs only for the source “{signer}”."
        raise Problem(403, message, fields={"source": "other_source"})
    is_new = intake.receive(request.actor, event, request.headers["webhook-id"] if signer else "")
    return Status(202 if is_new else 200, {"duplicate": not is_new})
