"""What monitoring programs call."""

import logging
import time
from math import inf

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.utils.deprecation import MiddlewareMixin
from django.utils.log import log_response
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from firmspace.companies import tokens
from firmspace.companies.models import Company
from firmspace.core import trouble
from firmspace.monitoring import heartbeats, readings
from firmspace.monitoring.metrics import Gauges

logger = logging.getLogger(__name__)

ROOM_TRUSTED_FOR = 5  # seconds; anybody may ask, and finding out writes to the disk
_had_room_at = -inf


@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        _require_room()
        is_silent = heartbeats.SWEEP in heartbeats.silences()
    except (Error, OSError) as error:
        reply = JsonResponse({"status": trouble.kind_of(error) or trouble.NO_DATABASE}, status=503)
        log_response(
            "The health check failed",
            response=reply,
            request=request,
            exception=error,
            logger=logger,
        )
        return reply
    status = "no_sweep" if is_silent else "ok"
    return JsonResponse({"status": status}, status=503 if is_silent else 200)


def _require_room() -> None:
    global _had_room_at
    if time.monotonic() - _had_room_at >= ROOM_TRUSTED_FOR:
        trouble.require_room()
        _had_room_at = time.monotonic()


class HealthMiddleware(MiddlewareMixin):
    """Answers before the host is checked: a load balancer calls each machine by its address."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        return healthz(request) if request.path_info == "/healthz" else None


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    secret = tokens.bearer_secret(request)
    if settings.METRICS_TOKEN and constant_time_compare(secret, settings.METRICS_TOKEN):
        companies = Company.objects.all()
    elif (token := tokens.authenticate(secret)) is None:
        text = "Send FIRMSPACE_METRICS_TOKEN or an API token as a bearer token.\n"
        return HttpResponse(text, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    elif not tokens.allows(token, "rules:read"):
        return HttpResponse("This token lacks the scope rules:read.\n", "text/plain", 403)
    else:
        companies = readings.just(token.company)
    return HttpResponse(generate_latest(Gauges(companies)), CONTENT_TYPE_LATEST)
